"""Snapshots, `doctor --from`, `diff` and `--markdown`."""
import re
from typing import Any

import pytest

from rig import SOURCE, run

BROKEN: dict[str, Any] = dict(gpus=[{"model": "rx7900xtx"}, {"model": "rx6600"}], member_of=["video"],
                              env={"HSA_OVERRIDE_GFX_VERSION": "10.3.0"})
PERSONAL: dict[str, Any] = dict(
    gpus=[{"model": "mi210", "properties": {"unique_id": 0xABCDEF0123456789, "hive_id": 987654321987}}], member_of=[],
    env={"ROCR_VISIBLE_DEVICES": "GPU-abcdef0123456789", "LD_LIBRARY_PATH": "/home/tester/lib:/home/colleague/lib",
         "HF_TOKEN": "hf_secret", "NVIDIA_API_KEY": "nv_secret", "DOCKER_HOST": "ssh://admin@builder.invalid"},
    proc={"cmdline": "root=UUID=0f0f0f0f rd.luks.key=/secret iommu=pt"}, setup="hostname orchid.lab.invalid")
SECRETS = ["tester", "colleague", "orchid", "secret", "admin", "builder",
           "abcdef0123456789", "987654321987", "0f0f0f0f"]
EXAMPLES = {"healthy-h100": None, "user-not-in-render": "device-group-missing",
            "card-newer-than-kernel": "kernel-too-old", "override-from-an-old-card": "gfx-override-wrong"}


def ids(report: dict[str, Any]) -> list[str]:
    return [finding["id"] for finding in report["findings"]]


def test_a_snapshot_gives_the_same_diagnosis_on_another_machine() -> None:
    here = run("gpuready doctor --quick --json", **BROKEN).check(1).json()
    snapshot = run("gpuready snapshot --quick", **BROKEN).check().out
    there = run("gpuready doctor --json --from /s.json", files={"/s.json": snapshot}).check(1).json()
    assert ids(there) == ids(here) and len(ids(here)) >= 2 and there["gpus"] == here["gpus"]


def test_a_full_snapshot_keeps_the_kernels_result() -> None:
    result = run("gpuready snapshot | gpuready doctor --json --from -", gpus=[{"model": "rx7900xtx"}], rocm=True)
    assert result.check().json()["verdict"] == "ready"


@pytest.mark.parametrize("command", ["snapshot --quick", "doctor --quick --markdown"])
def test_what_is_shared_names_nobody(command: str) -> None:
    said = run(f"gpuready {command} || test $? = 1", **PERSONAL).check().out
    assert "iommu=pt" in said and "ROCR_VISIBLE_DEVICES" in said
    assert [secret for secret in SECRETS if secret in said.lower()] == []


def test_a_redacted_mask_still_names_its_gpu() -> None:
    report = run("gpuready snapshot --quick | gpuready doctor --json --from -", **PERSONAL).check(1).json()
    assert "device-group-missing" in ids(report) and "visible-devices-hide-all" not in ids(report)


def test_reads_a_snapshot_however_it_was_saved() -> None:
    run(r"""
        gpuready snapshot --quick > a
        sed 's/$/\r/' a > crlf; printf '\357\273\277\n\n' | cat - a > bom; iconv -t UTF-16 crlf > wide
        (echo '```json'; cat a; echo '```') > pasted
        for saved in crlf bom wide pasted; do gpuready diff a $saved; done""", **BROKEN).check()


@pytest.mark.parametrize("make, cause", [
    ("gpuready snapshot --quick > whole; head -c 200 whole", "not valid JSON"),
    ("gpuready doctor --quick --json || true", "a report, not a snapshot"),
    ("""echo '{"snapshot_format": 99}'""", "upgrade gpuready"),
    ("""echo '{"snapshot_format": 1, "gpus": [{"index": "x"}]}'""", "gpus.0.index: expected a whole number"),
    ("printf '[%.0s' {1..100000}", "limit of 64 levels"),
    ("""echo {; printf '"%s": 0,' {1..5000}""", "limit of 4096"),
    ("""echo '{"snapshot_format": 1, "gpus": ['; printf '{},%.0s' {1..5000}; echo '{}]}'""", "limit of 4096"),
    ("head -c 40M /dev/zero", "limit of 32 MiB"),
], ids=["cut", "report", "newer", "type", "deep", "wide", "long", "large"])
def test_names_what_is_wrong_with_a_snapshot(make: str, cause: str) -> None:
    result = run(f"({make}) > bad.json; gpuready doctor --from bad.json").check(2)
    assert "bad.json" in result.err and cause in result.err and result.out == ""


def test_diff_skips_what_changes_by_itself_and_shows_the_rest() -> None:
    result = run("""
        gpuready snapshot --quick --for tester > a
        echo 63000 > /sys/bus/pci/devices/0000:03:00.0/hwmon/hwmon1/temp1_input; hostname other
        gpuready snapshot --quick --for tester > b; gpuready diff a b
        chmod 600 /dev/kfd
        gpuready snapshot --quick --for tester > c; gpuready diff a c""", gpus=[{"model": "rx7900xtx"}], root=True)
    assert "nodes[/dev/kfd].mode\n  - 0660\n  + 0600" in result.check(1).out
    assert result.out.index("findings[device-root-only]") < result.out.index("nodes[")


@pytest.mark.parametrize("flags", ["", "--markdown"])
def test_text_from_the_machine_stays_text(flags: str) -> None:
    said = run(f"gpuready doctor {flags} --from /run/rig/snapshot.json || true", gpus=[{"model": "rx7900xtx"}],
               patch={"gpus": {"0": {"name": "Evil\x1b[2J|<img src=x>\nReady:"}}}).check().out
    assert "Evil" in said and "\x1b" not in said and "\nReady:" not in said
    assert not flags or "|<img" not in said


@pytest.mark.parametrize("variable, coloured", [("", True), ("NO_COLOR=1", False)])
def test_colour_only_on_a_terminal_that_wants_it(variable: str, coloured: bool) -> None:
    said = run(f"TERM=xterm {variable} script -qec 'gpuready doctor --quick' /dev/null", **BROKEN).check(1).out
    assert ("\x1b[1;31m" in said) == coloured


def test_each_example_shows_what_its_name_says() -> None:
    assert {path.stem for path in (SOURCE / "examples").glob("*.json")} == set(EXAMPLES)
    for name, cause in EXAMPLES.items():
        report = run(f"gpuready doctor --json --from /run/rig/source/examples/{name}.json").check(bool(cause)).json()
        assert ids(report)[0] == cause if cause else report["verdict"] == "ready"


def test_diff_names_the_odd_machines_of_many_snapshots_or_reports() -> None:
    result = run("""
        vbios=/sys/bus/pci/devices/0000:03:00.0/vbios_version
        take() { gpuready snapshot --quick > $1; gpuready doctor --quick --json > $1.report; }
        echo 113-063 > $vbios; take a; take b; take c; gpuready diff a b c; gpuready diff a b.report
        { echo '```json'; cat c.report; echo '```'; } | sed 's/$/\\r/' | gpuready diff a b -
        echo 113-059 > $vbios; take old
        echo 113-001 > $vbios; take older
        gpuready diff a old b c || echo "status $?"; gpuready diff a.report old.report b c || echo "status $?"
        gpuready diff a old older || echo "status $?"; gpuready diff a || echo "status $?"
        """, gpus=[{"model": "mi210", "properties": {"unique_id": 0xABC123}}], root=True).check()
    snapshots, reports, undecided, alone, _ = re.split(r"(?<=status \d\n)", result.out)
    assert snapshots == ("1 of 4 machines differs from most.\n\nold\n  health.sysfs[0000:03:00.0].settings.vbios\n"
                         '    here: "113-059"\n    most: "113-063"\nstatus 1\n')
    assert 'old.report\n  cards[0000:03:00.0].vbios\n    here: "113-059"' in reports
    assert "No value has a majority" in undecided and '"113-001"  on older' in undecided
    assert alone == "status 2\n"
