"""Holds every #include against the table in docs/architecture.md."""
import re

from rig import SOURCE


def allowed_includes() -> dict[str, set[str]]:
    page = (SOURCE / "docs/architecture.md").read_text()
    rows = re.findall(r"^\| `(\w+)/` \|.*\| ([a-z, ]*) \|$", page, re.MULTILINE)
    return {folder: {folder, *re.findall(r"\w+", known)} for folder, known in rows}


def test_a_folder_includes_only_what_the_table_allows() -> None:
    allowed = allowed_includes()
    folders = {path.parent.name for path in SOURCE.glob("*/CMakeLists.txt")} - {"bench", "packaging", "tests"}
    assert folders == set(allowed)
    strays = [f"{path.relative_to(SOURCE)} includes {included}/"
              for folder in folders for path in (SOURCE / folder).rglob("*.[ch]pp")
              for included in re.findall(r'^#include "(\w+)/', path.read_text(), re.MULTILINE)
              if included not in allowed[folder]]
    assert strays == []


def test_rules_and_what_they_ask_do_no_input_or_output() -> None:
    calls = re.compile(r"\b(read_file|read_regular_file|read_attribute|exists|glob_paths|list_directory|run_child|"
                       r"getenv|find_program)\(")
    sources = [path for folder in ("rules", "queries", "knowledge") for path in (SOURCE / folder).rglob("*.cpp")]
    assert sources and [path.name for path in sources if calls.search(path.read_text())] == []
