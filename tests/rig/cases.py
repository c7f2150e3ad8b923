"""Cases: a machine, a command and what it should print, kept as data in tests/cases."""
import json
import shlex
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rig.description import Machine
from rig.paths import RIG_SNAPSHOT, SOURCE
from rig.result import Result
from rig.runner import BASH


@dataclass
class Expectation:
    exit: int | str | None = None
    errors: list[str] | None = None
    has: list[str] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)
    folds: list[str] = field(default_factory=list)
    first: str = ""
    quiet: bool = False
    verdict: str = ""
    gpu_count: int | None = None
    gpus: list[dict[str, Any]] = field(default_factory=list)
    smoke: list[dict[str, Any]] = field(default_factory=list)
    programs: list[dict[str, Any]] | None = None
    apis: dict[str, str] = field(default_factory=dict)
    most_lines: int | None = None
    says: list[str] = field(default_factory=list)
    never_says: list[str] = field(default_factory=list)
    seconds: float = 0

    @property
    def names_findings(self) -> bool:
        return bool(self.errors or self.has or self.folds or self.first)

    @property
    def needs_report(self) -> bool:
        return (self.errors is not None or self.gpu_count is not None or self.programs is not None
                or any((self.names_findings, self.lacks, self.quiet, self.verdict, self.gpus, self.smoke, self.apis)))


@dataclass
class Case:
    file: Path
    name: str
    keys: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.file.stem}/{self.name}"

    @property
    def machine(self) -> Machine:
        return Machine.described(**{key: value for key, value in self.keys.items()
                                    if key not in ("run", "script", "expect", "report", "unsanitized")})

    @property
    def expect(self) -> Expectation:
        return Expectation(**self.keys["expect"])

    @property
    def command(self) -> list[str]:
        if "script" in self.keys:
            return [*BASH, self.keys["script"]]
        if "patch" in self.keys:
            return ["gpuready", *shlex.split(self.keys.get("run", "doctor --json")), "--from", str(RIG_SNAPSHOT)]
        return ["gpuready", *shlex.split(self.keys.get("run", "doctor --quick --json"))]

    def shortfalls(self, result: Result) -> list[str]:
        expect = self.expect
        problems = [f"says {text!r}" for text in expect.never_says if text in result.out]
        if expect.exit != "any" and result.exit not in self._statuses():
            problems.append(f"exit {result.exit}, not {self._statuses()}")
        said = result.out
        if expect.most_lines is not None and said.count("\n") > expect.most_lines:
            problems.append(f"more than {expect.most_lines} lines")
        if expect.needs_report or "--json" in self.command:
            report = result.json()
            problems += _finding_shortfalls(expect, report["findings"]) + _report_shortfalls(expect, report)
            # A doctor that sees no GPU raises no false alarm either.
            if "doctor" in self.command and self.machine.gpus and expect.gpu_count is None and not report["gpus"]:
                problems.append("no GPU was seen")
            if expect.names_findings:
                said = json.dumps(report["findings"], ensure_ascii=False)
        return problems + [f"does not say {text!r}" for text in expect.says if text not in said]

    def _statuses(self) -> list[int | str]:
        if self.expect.exit is not None:
            return [self.expect.exit]
        if self.expect.errors:
            return [1]
        return [0, 3] if "patch" in self.keys else [0]  # A patched snapshot may or may not hold a passed kernel.


def load(file: Path) -> list[Case]:
    return [Case(file, name, keys) for name, keys in tomllib.loads(file.read_text()).items()]


def load_all() -> list[Case]:
    return [case for file in sorted((SOURCE / "tests/cases").glob("*.toml")) for case in load(file)]


def _finding_shortfalls(expect: Expectation, findings: list[dict[str, Any]]) -> list[str]:
    ids = [finding["id"] for finding in findings]
    errors = [finding for finding in findings if finding["severity"] == "error"]
    error_ids = sorted({error["id"] for error in errors})
    problems = [f"no finding {name} among {ids}" for name in expect.has if name not in ids]
    folded = [name for finding in findings for name in finding.get("folded", [])]
    problems += [f"false finding {name}" for name in expect.lacks if name in ids + folded]
    problems += [f"{name} is not among the folded {folded}" for name in expect.folds if name not in folded]
    problems += [f"{error['id']} lacks evidence or a fix" for error in errors
                 if not (error.get("evidence") and error.get("fix"))]
    if expect.errors is not None and error_ids != sorted(expect.errors):
        problems.append(f"the errors are {error_ids}, not {expect.errors}")
    if expect.first and ids[:1] != [expect.first]:
        problems.append(f"the findings are {ids}, not {expect.first} first")
    if expect.quiet:
        problems += [f"false alarm {finding['id']}" for finding in findings if finding["severity"] != "info"]
    return problems


def _report_shortfalls(expect: Expectation, report: dict[str, Any]) -> list[str]:
    problems = []
    if expect.verdict and report["verdict"] != expect.verdict:
        problems.append(f"the verdict is {report['verdict']}, not {expect.verdict}")
    if expect.gpu_count is not None and len(report["gpus"]) != expect.gpu_count:
        problems.append(f"{len(report['gpus'])} GPUs, not {expect.gpu_count}")
    if not expect.apis.items() <= report.get("apis", {}).items():
        problems.append(f"the APIs are {report['apis']}, not {expect.apis}")
    if expect.programs is not None and len(report["programs"]) != len(expect.programs):
        problems.append(f"the programs are {report['programs']}, not {len(expect.programs)}")
    for table, wanted_rows in (("gpus", expect.gpus), ("smoke", expect.smoke), ("programs", expect.programs or [])):
        problems += [f"no row of {table} has {wanted}" for wanted in wanted_rows
                     if not any(wanted.items() <= row.items() for row in report[table])]
    return problems
