"""What the service remembers, and what ends it. tests/unit/policy_model_test.cpp has the long sequences."""
import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from rig import SOURCE
from rig.files import write
from rig.service import (BOOT_ID, CARD, FAULT_FILE, RADEON_WITH_HIP, SECOND_CARD, Service, eventually, gpuready, log,
                         on_machine, reboot, sysfs)

STATE = Path("/var/lib/gpuready/state.json")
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
    reboot()
    assert errors_of_doctor() == []
    service = Service()
    service.until("healthy")
    log(failed_reset())
    service.until("unhealthy")
    service.stop()
    reboot()
    assert errors_of_doctor() == ["gpu-reset-failed"]  # It has come back once, and now waits for a person.
    assert gpuready("clear").returncode == 0
    Service().until("healthy")


@on_machine(gpus=[{"model": "mi210"}], proc={BOOT_ID: "first-boot"},
            files={str(STATE): (SOURCE / "tests/stored/state-1.json").read_text()})
def test_the_first_releases_file_tells_which_card_was_faulty_before_the_reboot() -> None:
    reboot()
    service = Service()
    assert "gone since the reboot" in service.until("unhealthy", ids=["gpu-lost"], gpus=[SECOND_CARD])["summary"]
    assert gpuready("clear", SECOND_CARD).returncode == 0
    service.until("healthy")


@on_machine(RADEON_WITH_HIP, gpus=[{"model": "rx7900xtx", "properties": {"unique_id": 0xABC123}}],
            proc={BOOT_ID: "first-boot"})
def test_a_wrong_answer_and_its_history_stay_with_the_card_until_it_is_replaced() -> None:
    def raised(selector: str) -> list[str]:
        return [row["id"] for row in service.json(f"/v1/events/{selector}")["events"] if row["kind"] == "raised"]

    FAULT_FILE.write_text("skip")
    service = Service()
    service.until("unhealthy")
    FAULT_FILE.unlink()
    service.stop()
    service = Service()
    service.until("unhealthy", ids=["smoke-wrong-result"], verified=True)
    assert raised("0") == ["smoke-wrong-result"]
    service.stop()
    reboot()
    assert errors_of_doctor() == ["smoke-wrong-result"]
    properties = Path("/sys/class/kfd/kfd/topology/nodes/1/properties")
    properties.write_text(properties.read_text().replace(str(0xABC123), "7"))
    service = Service()
    service.until("healthy", verified=True)
    assert (raised("0"), raised("GPU-0000000000abc123")) == ([], ["smoke-wrong-result"])
    assert "abc123" not in gpuready("snapshot", "--quick").stdout


@on_machine(gpus=[{"model": "mi210"}], kmsg=[failed_reset()])
def test_a_kill_at_any_write_loses_neither_the_fault_nor_the_history() -> None:
    def story() -> list[str]:
        return [row["id"] for row in service.json("/v1/events")["events"] if row["kind"] == "raised"]

    service = Service()
    service.until("unhealthy")
    service.stop()
    Path("/dev/kmsg").write_text("")
    shutil.copytree(STATE.parent, "/tmp/before")
    kills = 0
    for call in ("write", "fsync", "fdatasync", "rename,renameat,renameat2"):
        for count in range(1, 9):
            shutil.copytree("/tmp/before", STATE.parent, dirs_exist_ok=True)
            write(sysfs("ras/umc_err_count"), "ue: 0\nce: 0")
            first = Service()
            first.until("unhealthy")
            with subprocess.Popen(["strace", "-f", "-b", "execve", "-qqo/dev/null", f"-etrace={call}",
                                   f"-einject={call}:signal=KILL:when={count}", "-p", str(first.process.pid)]):
                eventually(lambda: "TracerPid:\t0" not in Path(f"/proc/{first.process.pid}/status").read_text())
                write(sysfs("ras/umc_err_count"), "ue: 1\nce: 0")
                os.chmod("/dev/kfd", 0o660)
                eventually(lambda: first.process.poll() or "ecc-" in first.get("/healthz")[1])
                kills += first.process.poll() is not None
                first.process.kill()
                first.process.wait()
            service = Service()
            service.until("unhealthy", ids=["ecc-uncorrectable"], warnings=[])
            assert story() == ["gpu-reset-failed", "ecc-uncorrectable"] and "gpu-reset-failed" in STATE.read_text()
            service.stop()
    assert kills >= 4


@on_machine(kmsg=[failed_reset()])
def test_a_torn_line_of_the_history_costs_only_itself() -> None:
    history = STATE.with_name("history.jsonl")
    service = Service()
    service.until("unhealthy")
    service.stop()
    history.write_text(history.read_text()[:-20])
    service = Service()
    service.until("unhealthy")
    rows = [json.loads(line) for line in history.read_text().splitlines()[1:]]
    assert rows == service.json("/v1/events")["events"]
    assert [row["kind"] for row in rows] == ["started", "kernel-log", "raised", "started", "health"]


@on_machine(gpus=[{"model": "mi210", "count": 2}])
def test_an_event_names_the_job_that_the_fault_has_ended() -> None:
    job = subprocess.Popen(["sleep", "600"], env={"SLURM_JOB_ID": "4711"})
    write(f"/sys/class/kfd/kfd/proc/{job.pid}/vram_4322", 1 << 30)
    service = Service("--interval", "3600")
    service.until("healthy")
    job.kill()
    job.wait()
    shutil.rmtree(f"/sys/class/kfd/kfd/proc/{job.pid}")
    gpuready("check", "--format", "slurm", "--fresh")  # As an epilog does, which brings two more checks.
    log(failed_reset(), f"amdgpu {SECOND_CARD}: amdgpu: device lost from bus!")
    service.until("unhealthy", gpus=[CARD, SECOND_CARD])
    raised = {row["id"]: row["jobs"] for row in service.json("/v1/events")["events"] if row["kind"] == "raised"}
    assert raised == {"gpu-reset-failed": [], "gpu-lost": ["Slurm job 4711"]}
    assert "job 4711" not in gpuready("snapshot", "--quick").stdout
    service.stop()
    naming_it = [file for file in Path("/var/lib/gpuready").iterdir() if "job 4711" in file.read_text()]
    assert [(file.name, file.stat().st_mode & 0o007) for file in naming_it] == [("history.jsonl", 0)]


@on_machine(gpus=[{"model": "mi210", "count": 2}], kmsg=[failed_reset(), failed_reset(SECOND_CARD)])
def test_a_silence_is_shown_outlasts_a_restart_and_keeps_to_its_gpu() -> None:
    service = Service("--interval", "3600")
    service.until("unhealthy")
    for wrong in (["gpu-reset-faild", "--for", "1h"], ["gpu-hang", "--for", "4"], ["gpu-hang:7", "--for", "1h"]):
        assert gpuready("silence", *wrong).returncode == 2
    assert "sudo gpuready silence" in gpuready("silence", "gpu-hang", "--for", "1h", **AS_TESTER).stderr
    assert gpuready("silence", "gpu-reset-failed:0", "--for", "1h30m").returncode == 0
    service.until("unhealthy", gpus=[SECOND_CARD], silenced=["gpu-reset-failed"])
    assert service.metric(f'problem{{id="gpu-reset-failed",card="{CARD}",effect="silenced"}}') == 1
    assert gpuready("silence", "gpu-reset-failed", "--for", "1d").returncode == 0
    service.stop()
    assert gpuready("check", "--format", "nagios").stdout == "GPU OK - silenced for now: gpu-reset-failed\n"
    service = Service("--interval", "3600")
    service.until("healthy", drain=False)
    assert service.json("/v1/report")["findings"][0]["id"] == "gpu-reset-failed"
    assert "on every GPU" in gpuready("silence", "gpu-reset-failed:1", "--for", "0").stderr
    assert gpuready("silence", "gpu-reset-failed", "--for", "0").returncode == 0
    service.until("unhealthy", gpus=[CARD, SECOND_CARD])
    assert gpuready("silence", "gpu-reset-failed", "--for", "3s").returncode == 0
    eventually(lambda: service.json("/v1/events")["events"][-1]["id"] == "healthy")
    service.until("unhealthy")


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


@on_machine(files={str(STATE): "{"})
def test_a_silence_does_not_make_a_damaged_file_pass_for_a_clean_one() -> None:
    assert gpuready("silence", "gpu-slow", "--for", "1h").returncode == 0
    assert "state-unreadable" in gpuready("check", "--format", "npd").stdout
    assert gpuready("clear").returncode == gpuready("check", "--format", "npd").returncode == 0


@on_machine(gpus=[{"model": "mi300x", "partitions": 2, "sysfs": {"unique_id": "00000000000abcde"}}],
            kmsg=[failed_reset()])
def test_a_card_keeps_its_faults_when_kfd_gives_it_another_uuid() -> None:
    assert gpuready("check", "--format", "npd").returncode == 1
    Path("/dev/kmsg").write_text("")
    shutil.rmtree("/sys/class/kfd/kfd/topology/nodes/2")
    assert errors_of_doctor() == ["gpu-reset-failed"]
    assert "abcde" not in gpuready("snapshot", "--quick").stdout
    assert gpuready("clear", "GPU-00000000000abcde").stdout.startswith("Cleared")


@on_machine(gpus=[{"model": "mi210", "sysfs": {"unique_id": "a1", "ras/umc_err_count": "ue: 2\nce: 0"}}])
def test_a_silence_does_not_pass_to_the_next_card_in_the_slot() -> None:
    assert gpuready("silence", "ecc-uncorrectable:0", "--for", "7d").returncode == 0
    assert gpuready("check", "--format", "npd").returncode == 0
    assert "sudo gpuready silence" in gpuready("silence", "gpu-hang", "--for", "1h", **AS_TESTER).stderr
    write(sysfs("unique_id"), "b2")
    assert gpuready("check", "--format", "npd").returncode == 1
