"""Hard faults: they outlast their evidence and a restart, and end with a reboot or `clear`."""
import json
import os
import shutil
from pathlib import Path
from typing import Any

from rig.files import write
from rig.service import CARD, RADEON_WITH_HIP, SECOND_CARD, Service, gpuready, log, on_machine, sysfs

STATE = Path("/var/lib/gpuready/state.json")
BOOT_ID = "sys/kernel/random/boot_id"
AS_TESTER: dict[str, Any] = dict(user=1000, group=1000, extra_groups=[44, 109],
                                 env={**os.environ, "HOME": "/home/tester"})


def failed_reset(card: str = CARD) -> str:
    return f"amdgpu {card}: amdgpu: GPU reset(1) failed"


def errors_of_doctor() -> list[str]:
    findings = json.loads(gpuready("doctor", "--quick", "--json").stdout)["findings"]
    return [finding["id"] for finding in findings if finding["severity"] == "error"]


@on_machine(RADEON_WITH_HIP, kmsg=[failed_reset()], proc={BOOT_ID: "first-boot"})
def test_a_hard_fault_outlasts_a_kernel_the_log_and_a_kill_but_not_a_reboot() -> None:
    service = Service()
    service.until("unhealthy", ids=["gpu-reset-failed"], verified=True)
    service.process.kill()
    service.process.wait()
    Path("/dev/kmsg").write_text("")
    service = Service()
    service.until("unhealthy", ids=["gpu-reset-failed"])
    service.stop()
    assert errors_of_doctor() == ["gpu-reset-failed"]
    Path("/proc", BOOT_ID).write_text("second-boot")
    assert errors_of_doctor() == []
    Service().until("healthy")


@on_machine(gpus=[{"model": "mi210", "count": 2}], kmsg=[failed_reset(), failed_reset(SECOND_CARD)])
def test_clear_ends_the_chosen_gpus_faults_and_only_new_records_raise_them_again() -> None:
    service = Service("--interval", "3600")
    service.until("unhealthy", gpus=[CARD, SECOND_CARD])
    assert gpuready("clear", "7").returncode == 2
    assert gpuready("clear", "0").stdout == f"Cleared gpu-reset-failed on {CARD}.\n"
    service.until("unhealthy", gpus=[SECOND_CARD])
    assert gpuready("clear").returncode == 0
    service.until("healthy")
    assert errors_of_doctor() == []
    log(failed_reset())
    service.until("unhealthy", gpus=[CARD])


@on_machine(gpus=[{"model": "mi210", "sysfs": {"ras/umc_err_count": "ue: 2\nce: 17"}}])
def test_cleared_ecc_errors_stay_cleared_and_new_ones_count() -> None:
    counter = sysfs("ras/umc_err_count")
    assert gpuready("clear").returncode == 0
    service = Service("--interval", "0.1")
    service.until("healthy")
    write(counter, "ue: 3\nce: 17")
    service.until("unhealthy", ids=["ecc-uncorrectable"])
    assert gpuready("clear").returncode == 0
    service.until("healthy")
    write(counter, "ue: 0\nce: 0")  # The driver has been loaded again.
    service.let_pass(3)
    write(counter, "ue: 3\nce: 0")
    service.until("unhealthy", ids=["ecc-uncorrectable"])


@on_machine(gpus=[{"model": "mi210", "count": 2}])
def test_a_gpu_that_vanishes_is_lost_until_it_is_cleared() -> None:
    service = Service("--interval", "0.1")
    service.until("healthy")
    sysfs("", SECOND_CARD).unlink()
    shutil.rmtree("/sys/class/kfd/kfd/topology/nodes/2")
    service.until("unhealthy", f"/healthz/{SECOND_CARD}", ids=["gpu-lost"])
    service.until("healthy", f"/healthz/{CARD}")
    assert gpuready("clear", SECOND_CARD).returncode == 0
    service.until("healthy")
    service.let_pass(3)
    assert (service.get("/healthz")[0], service.get(f"/healthz/{SECOND_CARD}")[0]) == (200, 404)


@on_machine(gpus=[{"model": "mi300x", "partitions": 4}])
def test_repartitioning_loses_no_gpu() -> None:
    service = Service("--interval", "0.1")
    service.until("healthy")
    for node in (2, 3, 4):
        shutil.rmtree(f"/sys/class/kfd/kfd/topology/nodes/{node}")
    write(sysfs("current_compute_partition"), "SPX")
    service.let_pass(3)
    assert len(service.json("/v1/report")["gpus"]) == 1
    assert service.get("/healthz")[0] == 200


@on_machine(kmsg=[failed_reset()])
def test_root_clears_the_faults_of_a_users_service_but_not_the_other_way_round() -> None:
    service = Service("--interval", "0.1", **AS_TESTER)
    service.until("unhealthy")
    assert gpuready("clear").returncode == 0
    service.until("healthy")
    service.stop()
    log(failed_reset())
    Service().until("unhealthy")
    refused = gpuready("clear", **AS_TESTER)
    assert refused.returncode == 2 and "sudo gpuready clear" in refused.stderr


@on_machine(kmsg=[failed_reset()], files={str(STATE): '{"state_format": 1, "faults": ['})
def test_a_damaged_file_is_set_aside_and_a_newer_one_left_alone() -> None:
    service = Service()
    service.until("unhealthy", ids=["gpu-reset-failed"])
    service.stop()
    assert Path(f"{STATE}.damaged").read_text().strip().endswith("[")
    assert {fault["finding"]["id"] for fault in json.loads(STATE.read_text())["faults"]} == {
        "gpu-reset-failed", "state-unreadable"}
    STATE.write_text('{"state_format": 2}')
    Service().until("unhealthy", ids=["gpu-reset-failed"])
    assert "upgrade gpuready" in gpuready("clear").stderr
    assert STATE.read_text() == '{"state_format": 2}'
