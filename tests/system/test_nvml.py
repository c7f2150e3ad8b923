"""The NVML probe, on a stand-in that is built against NVIDIA's own header."""
import subprocess
from pathlib import Path
from typing import Any

import pytest

from rig import cached, conda_env, require_programs, run
from rig.files import write
from rig.service import CARD, Service, log, on_machine

STANDIN = Path(__file__).with_name("nvml_standin.cpp")


def build(folder: Path) -> None:
    require_programs("g++")
    header = next(conda_env("nvml", "cuda-nvml-dev=12.8").glob("targets/*/include/nvml.h"))
    subprocess.run(["g++", "-std=c++20", "-shared", "-fPIC", "-I", header.parent, STANDIN, "-o",
                    folder / "libnvidia-ml.so.1"], check=True)


def machine_with_nvml(condition: str, count: int = 1) -> dict[str, Any]:
    env = {"LD_LIBRARY_PATH": str(cached("nvml-standin", build, key=STANDIN.read_text())), "NVML_STANDIN": condition}
    setup = f"add_nvidia_driver; for n in $(seq {count - 1}); do mknod -m 666 /dev/nvidia$n c 1 5; done"
    return dict(gpus=[{"model": "a100", "count": count}], setup=setup, env=env)


def run_with_nvml(command: str, condition: str, count: int = 1, **more: Any) -> Any:
    return run(f"gpuready {command}", **machine_with_nvml(condition, count), **more)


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
    ("prohibited", ["error nvidia-compute-disabled"]), ("mig", ["error nvidia-compute-disabled"]),
    ("needs-reset", ["error gpu-hang"]), ("needs-reboot", ["error gpu-hang"]),
    ("drain-peers", ["warning interconnect-fault"]), ("drain-first", ["warning memory-repair-pending"])])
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


@pytest.mark.parametrize(("condition", "count", "expected"), [
    ("sound", 4, []), ("unbridged", 4, []), ("link-asleep", 4, []), ("unlinked", 3, []),
    ("unlinked", 4, ["warning fabric-degraded"]), ("link-down", 2, ["warning fabric-degraded"]),
    ("old-vbios", 3, ["warning gpu-unlike-twins"]), ("slowed", 3, ["warning gpu-unlike-twins"]), ("slowed", 2, [])])
def test_a_card_is_compared_with_its_twins(condition: str, count: int, expected: list[str]) -> None:
    report = run_with_nvml("doctor --json", condition, count).json()
    assert alarms(report) == expected
    assert all(finding["gpus"] == [CARD] for finding in report["findings"] if finding["severity"] != "info")


def test_nvml_withdraws_a_verdict_that_the_log_still_has() -> None:
    verdict = ("NVRM: Xid (PCI:0000:03:00): 154, GPU recovery action changed from 0x0 (None) to 0x1 "
               "(GPU Reset Required)")
    assert alarms(run_with_nvml("doctor --json --quick", "sound", kmsg=[verdict]).json()) == ["error gpu-hang"]
    assert alarms(run_with_nvml("doctor --json", "sound", kmsg=[verdict]).json()) == []


@on_machine(prepare=lambda: machine_with_nvml("idle"), files={"/sys/module/nvidia/refcnt": "0"})
def test_idle_gpus_get_nvml_at_each_full_interval_and_at_any_change() -> None:
    def starts_in(checks: int) -> int:
        Path("/tmp/nvml-starts").write_text("")
        service.let_pass(checks)
        return len(Path("/tmp/nvml-starts").read_text())

    service = Service("--interval", "0.3", "--full-interval", "3600")
    service.until("healthy")
    service.let_pass(3)
    assert starts_in(5) == 0
    for users in range(1, 4):
        write("/sys/module/nvidia/refcnt", users)
        assert starts_in(3) >= 1
    log("NVRM: Xid (PCI:0000:03:00): 79, GPU has fallen off the bus.")
    service.until("unhealthy", ids=["gpu-lost"])
    assert starts_in(5) >= 4
