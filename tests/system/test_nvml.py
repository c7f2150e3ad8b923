"""The NVML probe, on a stand-in that is built against NVIDIA's own header."""
import subprocess
from pathlib import Path
from typing import Any

import pytest

from rig import cached, conda_env, require_programs, run

STANDIN = Path(__file__).with_name("nvml_standin.cpp")


def build(folder: Path) -> None:
    require_programs("g++")
    header = next(conda_env("nvml", "cuda-nvml-dev=12.6").glob("targets/*/include/nvml.h"))
    subprocess.run(["g++", "-std=c++20", "-shared", "-fPIC", "-I", header.parent, STANDIN, "-o",
                    folder / "libnvidia-ml.so.1"], check=True)


def run_with_nvml(command: str, condition: str) -> Any:
    env = {"LD_LIBRARY_PATH": str(cached("nvml-standin", build, key=STANDIN.read_text())), "NVML_STANDIN": condition}
    return run(f"gpuready {command}", gpus=[{"model": "a100"}], setup="add_nvidia_driver", env=env)


def report_of(command: str, condition: str) -> Any:
    return run_with_nvml(command, condition).json()


def alarms(report: Any) -> list[str]:
    return [f"{finding['severity']} {finding['id']}" for finding in report["findings"] if finding["severity"] != "info"]


def test_the_readings_reach_the_snapshot() -> None:
    expected = {"busy_percent": 97, "memory_used": 3000, "memory_total": 8000, "processes": 2, "ecc_correctable": 5,
                "temperatures": [{"sensor": "gpu", "celsius": 60, "critical": 89, "shutdown": 92}]}
    card = report_of("snapshot", "sound")["health"]["nvml"][0]
    assert {key: card[key] for key in expected} == expected


@pytest.mark.parametrize(("condition", "expected"), [
    ("sound", []), ("lost", ["error gpu-lost"]), ("ecc", ["error ecc-uncorrectable"]),
    ("worn", ["error ecc-uncorrectable"]), ("remapping", ["warning memory-repair-pending"]),
    ("hot", ["warning gpu-overheating"]), ("braked", ["warning gpu-underpowered"]),
    ("prohibited", ["error nvidia-compute-disabled"]), ("mig", ["error nvidia-compute-disabled"])])
def test_each_condition_has_its_finding(condition: str, expected: list[str]) -> None:
    assert alarms(report_of("doctor --json", condition)) == expected


def test_a_quick_doctor_does_not_ask_nvml() -> None:
    assert alarms(report_of("doctor --quick --json", "lost")) == []


@pytest.mark.parametrize(("condition", "what"), [("mismatched", "NVML"), ("stuck", "sensors of 0000:03:00.0")])
def test_what_nvml_does_not_answer_is_unchecked(condition: str, what: str) -> None:
    assert what in [entry["what"] for entry in report_of("doctor --json --timeout 4", condition)["unchecked"]]


@pytest.mark.parametrize(("condition", "status"), [("sound", 0), ("mismatched", 1), ("ecc", 2)])
def test_check_alone_asks_nvml(condition: str, status: int) -> None:
    run_with_nvml("check --format nagios", condition).check(status)
