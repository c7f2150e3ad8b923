"""`check`, as each scheduler reads it. scontrol is a stand-in here; test_service_slurm.py has the real one."""
import os
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

from rig import SOURCE
from rig.service import CARD, FAULT_FILE, RADEON_WITH_HIP, SECOND_CARD, Service, gpuready, log, on_machine, sysfs

SCONTROL = {"/usr/local/bin/scontrol":
            '#!/bin/sh\nif [ "$1" = show ]; then sed "${3:+/^$/q}" /tmp/node; else echo "$@" >>/tmp/calls; fi'}
SLURM: dict[str, Any] = dict(files=SCONTROL, setup="chmod +x /usr/local/bin/scontrol")
RESUME = "update NodeName=n1 State=RESUME"
AS_TESTER: dict[str, Any] = dict(user=1000, group=1000, extra_groups=[], env={**os.environ, "HOME": "/home/tester"})


def statuses(*flags: str) -> list[int]:
    answers = [gpuready("check", "--format", name, *flags) for name in ("npd", "nagios", "slurm")]
    assert all(answer.stdout.count("\n") == 1 for answer in answers) and len(answers[0].stdout.encode()) <= 81
    return [answer.returncode for answer in answers]


def calls_to_slurm(state: str, reason: str = "", gres: str = "(null)", others: str = "", *flags: str) -> str:
    Path("/tmp/node").write_text(f"NodeName=n1 Arch=x86_64\n   Gres={gres}\n   State={state} ThreadsPerCore=1\n"
                                 + (f"   Reason={reason} [root@2026-01-01T00:00:00]\n" if reason else "") + others)
    Path("/tmp/calls").write_text("")
    gpuready("check", "--format", "slurm", "--drain", *flags, env={**os.environ, "SLURMD_NODENAME": "n1"})
    return Path("/tmp/calls").read_text().strip()


@on_machine()
def test_each_scheduler_gets_its_own_status() -> None:
    assert statuses() == [0, 0, 0]
    assert statuses("--expect-gpus", "2") == [1, 2, 1]
    assert statuses("--expect-gpus", "2", "--ignore", "gpu-missing") == [0, 0, 0]
    assert statuses("--ignore", "no-such-id") == statuses("--require-kernel") == [2, 3, 2]
    Path("/etc/OpenCL/vendors").mkdir(parents=True)
    Path("/etc/OpenCL/vendors/old.icd").write_text("libgone.so\n")
    assert statuses() == [0, 1, 0]
    assert statuses("--require-runtime", "opencl") == [1, 2, 1]


@on_machine()
def test_a_read_that_never_returns_is_unknown() -> None:
    sysfs("gpu_busy_percent").unlink()
    os.mkfifo(sysfs("gpu_busy_percent"))
    assert gpuready("check", "--format", "nagios").returncode == 3


@on_machine()
def test_a_running_service_is_asked_and_a_frozen_one_is_not_waited_for() -> None:
    service = Service("--expect-gpus", "2")
    service.until("unhealthy")
    assert statuses() == [1, 2, 1]
    assert statuses("--expect-gpus", "1") == [0, 0, 0]
    service.process.send_signal(signal.SIGSTOP)
    os.remove("/dev/kfd")
    assert gpuready("check", "--format", "npd").stdout.startswith("device-node-missing")


@on_machine(**SLURM)
def test_only_its_own_drains_are_changed_or_resumed() -> None:
    assert calls_to_slurm("IDLE") == ""
    assert calls_to_slurm("IDLE+DRAIN", "new disks; not gpuready: me") == ""
    assert calls_to_slurm("IDLE+DRAIN", "gpuready: gpu-hang") == "update NodeName=n1 State=RESUME"
    assert calls_to_slurm("DOWN+DRAIN", "gpuready: gpu-lost") == "update NodeName=n1 State=RESUME"
    os.remove("/dev/kfd")
    reason = f"gpuready: device-node-missing on {CARD}"
    assert calls_to_slurm("MIXED") == f"update NodeName=n1 State=DRAIN Reason={reason}"
    assert calls_to_slurm("MIXED+DRAIN", reason) == ""
    assert calls_to_slurm("IDLE+DRAIN", "new disks") == ""


@on_machine(RADEON_WITH_HIP, **SLURM)
def test_only_a_kernel_ends_what_a_kernel_found() -> None:
    reason = f"gpuready: smoke-crash on {CARD}"
    FAULT_FILE.write_text("crash")
    service = Service()
    service.until("unhealthy", drain=True)
    service.stop()
    FAULT_FILE.unlink()
    assert statuses() == [1, 2, 1] and calls_to_slurm("IDLE+DRAIN", reason) == ""
    os.rename("/var/lib/gpuready", "/var/lib/away")
    assert calls_to_slurm("IDLE+DRAIN", reason) == ""
    os.rename("/var/lib/away", "/var/lib/gpuready")
    service = Service()
    service.until("healthy", verified=True)
    assert calls_to_slurm("IDLE+DRAIN", reason) == RESUME
    service.stop()
    assert statuses() == [0, 0, 0]


@on_machine()
def test_a_hang_outlasts_the_log_with_or_without_a_service() -> None:
    hang = f"amdgpu {CARD}: amdgpu: ring comp_1.0.0 timeout, signaled seq=1, emitted seq=2"
    log(hang)
    assert statuses() == [1, 2, 1]
    Path("/dev/kmsg").write_text("")
    assert statuses() == [1, 2, 1]
    service = Service("--interval", "0.1")
    service.until("unhealthy", ids=["gpu-hang"])
    log(f"amdgpu {CARD}: amdgpu: GPU reset(1) succeeded!")
    service.until("healthy")
    Path("/dev/kmsg").write_text("")
    service.let_pass(3)
    service.until("healthy")


@on_machine(**SLURM)
def test_what_cannot_be_examined_is_not_ok_and_resumes_nothing() -> None:
    os.rename("/dev/kmsg", "/dev/away")
    assert statuses() == [0, 1, 0] and calls_to_slurm("IDLE+DRAIN", "gpuready: gpu-hang") == ""
    os.rename("/dev/away", "/dev/kmsg")
    Path("/var/lib/gpuready").mkdir()
    Path("/var/lib/gpuready/state.json").write_text("{")
    assert statuses() == [2, 3, 2]
    service = Service("--interval", "0.1")
    service.let_pass(3)
    service.until("healthy", warnings=["state-unreadable"])
    assert calls_to_slurm("IDLE+DRAIN", "gpuready: gpu-lost") == ""
    assert "Cleared state-unreadable" in gpuready("clear").stdout
    service.until("healthy", warnings=[])
    assert calls_to_slurm("IDLE+DRAIN", "gpuready: gpu-lost") == RESUME


@on_machine()
def test_root_believes_a_users_service_only_if_the_state_folder_is_theirs() -> None:
    Service(**AS_TESTER).until("unhealthy", ids=["device-group-not-active"], drain=False)
    assert statuses() == [0, 0, 0]
    assert statuses("--state-dir", "/home/tester/.local/state/gpuready") == [1, 2, 1]


@on_machine(gpus=[], **SLURM)
def test_a_node_with_no_gpu_is_drained_only_if_it_offers_one() -> None:
    assert calls_to_slurm("IDLE") == ""
    assert "DRAIN" in calls_to_slurm("IDLE", gres="nic:1,gpu:a100:4")


@on_machine()
def test_a_setting_for_an_absent_card_stops_no_monitor() -> None:
    flags = ["--expect-gpus", "2", "--ignore", "pcie-link-degraded:0000:44:00.0"]
    assert statuses(*flags) == [1, 2, 1]
    Service(*flags).until("unhealthy", ids=["gpu-missing"])


@on_machine(files=SCONTROL, setup="""chmod +x /usr/local/bin/scontrol; mkdir -p /opt/rocm/lib
    gcc -shared -xc - -o /opt/rocm/lib/libamdhip64.so.6 <<< \
      'int pause(void); __attribute__((constructor)) void stall(void) { pause(); }'""")
def test_a_runtime_that_does_not_load_in_time_drains_nothing() -> None:
    Service("--timeout", "2").until("healthy", verified=False, warnings=["runtime-load-hangs"])
    assert statuses() == [0, 1, 0] and calls_to_slurm("IDLE") == ""


SECOND_GPU_BREAKS: dict[str, Any] = dict(gpus=[{"model": "rx7900xtx", "count": 2}],
                                         env={"AMDSIM_FAULT_FILE": str(FAULT_FILE), "AMDSIM_FAULT_GPU": "1"})


def gate(*flags: str, **options: Any) -> int:
    return gpuready("check", "--format", "slurm", *flags, **options).returncode


@on_machine(RADEON_WITH_HIP, **SECOND_GPU_BREAKS)
def test_a_gate_has_the_service_run_a_kernel_on_its_gpus_alone() -> None:
    service = Service()
    service.until("healthy", verified=True)
    FAULT_FILE.write_text("crash")
    assert (gate("--gpus", "0", "--fresh"), gate(), service.metric("kernel_runs_total")) == (0, 0, 2)
    assert service.get("/healthz?fresh=0")[0] == 403
    assert gate("--fresh", **AS_TESTER | {"extra_groups": [109]}) == 1 and gate() == 0  # A user runs their own.
    assert (gate("--fresh"), gate("--gpus", CARD), gate("--gpus", "/dev/dri/renderD129")) == (1, 0, 1)
    assert gate("--gpus", "1", "--gpus", "0") == 1
    assert "no GPU matches '7'" in gpuready("check", "--format", "slurm", "--gpus", "7", "--fresh").stdout
    FAULT_FILE.write_text("oom")
    assert gate("--gpus", "1", "--fresh") == 1
    FAULT_FILE.unlink()
    assert gate("--gpus", "1", "--fresh") == 0
    FAULT_FILE.write_text("oom")
    assert gate("--gpus", "1", "--fresh") == 2  # An older pass is no answer.


@on_machine(RADEON_WITH_HIP, **SECOND_GPU_BREAKS, **SLURM)
def test_with_no_service_a_gate_runs_the_kernel_and_remembers_a_wrong_answer() -> None:
    assert gate("--fresh") == 0 and not Path("/var/lib/gpuready").exists()
    FAULT_FILE.write_text("crash")
    assert (gate("--gpus", "0", "--fresh"), gate("--fresh"), gate()) == (0, 1, 1)
    FAULT_FILE.unlink()
    reason = f"gpuready: smoke-crash on {SECOND_CARD}"
    assert calls_to_slurm("IDLE+DRAIN", reason, "", "", "--gpus", "0", "--fresh") == ""
    assert calls_to_slurm("IDLE+DRAIN", reason, "", "", "--retest") == RESUME
    FAULT_FILE.write_text("skip")
    assert gate("--fresh") == 1
    FAULT_FILE.unlink()
    assert gate("--fresh") == 1


@on_machine()
def test_a_gate_with_no_runtime_proves_nothing() -> None:
    assert gate("--fresh") == 2
    Service().until("healthy")
    assert gate("--fresh") == 2


def drained_nodes(count: int, cause: str, minutes_ago: int = 0) -> str:
    stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(time.time() - 60 * minutes_ago))
    return "".join(f"\nNodeName=o{number}\n   State=IDLE+DRAIN\n   Reason=gpuready: {cause} on {CARD} [root@{stamp}]\n"
                   for number in range(count))


@on_machine(gpus=[{"model": "mi210", "count": 2}], **SLURM)
def test_the_brake_holds_back_one_cause_and_no_hard_fault() -> None:
    def prolog(**variables: str) -> int:
        return subprocess.run([SOURCE / "deploy/slurm/prolog"], env=os.environ | variables).returncode

    os.remove("/dev/dri/renderD129")
    cause = "device-node-missing"
    for others in (drained_nodes(2, cause), drained_nodes(9, "gpu-hang"), drained_nodes(9, cause, minutes_ago=11)):
        assert "DRAIN" in calls_to_slurm("IDLE", others=others)
    assert (prolog(), prolog(SLURM_JOB_GPUS="0"), prolog(SLURM_JOB_GPUS="1")) == (0, 0, 1)
    assert "DRAIN" in calls_to_slurm("IDLE", "", "", drained_nodes(3, cause), "--brake-nodes", "4")
    assert calls_to_slurm("IDLE", others=drained_nodes(3, cause)) == "" and prolog(SLURM_JOB_GPUS="1") == 0
    assert calls_to_slurm("IDLE", others=drained_nodes(3, cause, minutes_ago=11)) == ""
    service = Service()
    service.until("unhealthy")
    assert service.metric(f'held_back{{id="{cause}"}}') == 1
    log(f"amdgpu {CARD}: amdgpu: GPU reset(1) failed")
    service.until("unhealthy", hard=True)
    assert "DRAIN" in calls_to_slurm("IDLE", others=drained_nodes(9, "gpu-reset-failed, " + cause))


@on_machine(gpus=[{"model": "mi210"}, {"model": "mi210", "sysfs": {"current_link_width": 1}}], **SLURM)
def test_a_warning_can_be_made_a_fault() -> None:
    for with_service in (False, True):
        if with_service:
            Service().until("healthy")
        assert statuses() == statuses("--fail-on", "pcie-link-degraded:0") == [0, 1, 0]
        assert statuses("--fail-on", "pcie-link-degraded") == [1, 2, 1]
        assert "DRAIN" in calls_to_slurm("IDLE", "", "", "", "--fail-on", "pcie-link-degraded:1")
    assert statuses("--fail-on", "no-such-id") == [2, 3, 2]
    assert gpuready("doctor", "--quick", "--fail-on", "pcie-link-degraded").returncode == 1


@on_machine(RADEON_WITH_HIP, **SLURM)
def test_kernels_that_fail_over_an_hour_are_one_cause_and_a_silent_slurm_fails_no_prolog() -> None:
    FAULT_FILE.write_text("crash")
    assert calls_to_slurm("IDLE", "", "", drained_nodes(3, "smoke-hang", minutes_ago=50), "--fresh") == ""
    assert "DRAIN" in calls_to_slurm("IDLE", "", "", drained_nodes(3, "driver-not-bound"), "--fresh")
    os.remove("/tmp/node")
    prolog = ("check", "--format", "slurm-prolog", "--gpus", "0")
    assert gpuready(*prolog).returncode == 0
    FAULT_FILE.write_text("skip")
    assert gpuready(*prolog).returncode == 1


@on_machine(RADEON_WITH_HIP, gpus=[{"model": "rx7900xtx", "count": 2}], **SLURM)
def test_with_no_service_a_rescanned_card_brings_its_node_back() -> None:
    assert gpuready("clear").returncode == 0 and gate() == 0
    sysfs("", SECOND_CARD).rename("/sys/away")
    os.rename("/sys/class/kfd/kfd/topology/nodes/2", "/sys/node")
    assert "gpu-lost" in calls_to_slurm("IDLE")
    os.rename("/sys/away", sysfs("", SECOND_CARD))
    os.rename("/sys/node", "/sys/class/kfd/kfd/topology/nodes/2")
    assert calls_to_slurm("IDLE+DRAIN", f"gpuready: gpu-lost on {SECOND_CARD}", "", "", "--retest") == RESUME
