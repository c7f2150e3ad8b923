"""A real Slurm with the shipped health check, prolog and epilog, on simulated GPUs."""
import os
import socket
import subprocess
from pathlib import Path
from typing import Any

import pytest

from rig import require_programs
from rig.files import write
from rig.paths import RIG_BIN, RIG_SOURCE
from rig.service import FAULT_FILE, RADEON_WITH_HIP, SECOND_CARD, Service, eventually, gpuready, on_machine

SETTINGS = f"""\
ClusterName=test
SlurmctldHost=node(127.0.0.1)
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation=/tmp/slurmctld
SlurmdSpoolDir=/tmp/slurmd
HealthCheckProgram={RIG_SOURCE}/deploy/slurm/health-check
HealthCheckInterval=2
Prolog={RIG_SOURCE}/deploy/slurm/prolog
Epilog={RIG_SOURCE}/deploy/slurm/epilog
SchedulerParameters=nohold_on_prolog_fail,sched_interval=1,batch_sched_delay=0
AuthInfo=cred_expire=5
SelectType=select/cons_tres
GresTypes=gpu
SlurmdParameters=config_overrides
SlurmdTimeout=0
NodeName=node NodeAddr=127.0.0.1 CPUs=2 Gres=gpu:2
NodeName=other[1-19] NodeAddr=127.0.0.2 Port=[7001-7019] Gres=gpu:2
PartitionName=gpu Nodes=node Default=YES
"""
FILES = {"/etc/slurm/slurm.conf": SETTINGS, "/etc/slurm/gres.conf": "Name=gpu File=/dev/dri/renderD[128-129]"}
TWO_GPUS = RADEON_WITH_HIP | dict(gpus=[{"model": "rx7900xtx", "count": 2}], files=FILES, timeout=600,
                                  env={"AMDSIM_FAULT_FILE": str(FAULT_FILE), "AMDSIM_FAULT_GPU": "1"})


def needs_slurm() -> dict[str, Any]:
    require_programs("slurmctld", "slurmd", "scontrol", "sinfo", "sbatch")
    return {}


def wait_for(state: str, reason: str) -> None:
    command = ["sinfo", "--noheader", "--format=%T|%E"]
    wanted = f"{state}|{reason}\n"
    eventually(lambda: subprocess.run(command, capture_output=True, text=True).stdout == wanted, 120, pause=0.5)
    print(f"{state}: {reason}")


def start_slurm() -> None:
    socket.sethostname("node")
    # Slurm resolves no name on a machine whose only address is 127.0.0.1.
    subprocess.run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)
    write("/etc/hosts", "127.0.0.1 localhost node")
    # Slurm's scripts get none of this machine's variables, and so no simulator.
    simulator = " ".join(f"{name}={value}" for name, value in os.environ.items() if "AMDSIM" in name or "LD_" in name)
    write("/usr/local/bin/gpuready", f'#!/bin/sh\nexec env {simulator} {RIG_BIN}/gpuready "$@"')
    os.chmod("/usr/local/bin/gpuready", 0o755)
    write("/etc/gpuready/serve.conf", "timeout = 5")
    for daemon in ("slurmctld", "slurmd"):
        os.mkdir(f"/tmp/{daemon}")
        subprocess.Popen([daemon, "-D"])
    wait_for("idle", "none")


def set_node(name: str, *settings: str) -> None:
    subprocess.run(["scontrol", "update", f"NodeName={name}", *settings], check=True)


def submit(gpus: int, command: str) -> None:
    subprocess.run(["sbatch", f"--gres=gpu:{gpus}", "--chdir=/tmp", "--wrap", command], check=True)


def health_check() -> str:
    return subprocess.run([RIG_SOURCE / "deploy/slurm/health-check"], capture_output=True, text=True).stdout


@pytest.mark.release
@on_machine(TWO_GPUS, needs_slurm)
def test_slurm_drains_the_node_and_resumes_only_its_own_drains() -> None:
    service = Service("--interval", "1", "--kernel-interval", "2", "--timeout", "5")
    service.until("healthy", verified=True)
    start_slurm()
    FAULT_FILE.write_text("hang")
    wait_for("drained", f"gpuready: smoke-hang on {SECOND_CARD}")
    FAULT_FILE.unlink()
    wait_for("idle", "none")
    set_node("node", "State=DRAIN", "Reason=new disks")
    assert "another reason" in health_check()
    wait_for("drained", "new disks")


def keep_a_job_off_the_faulty_gpu() -> None:
    start_slurm()
    FAULT_FILE.write_text("hang")
    submit(1, "echo $SLURM_JOB_GPUS > /tmp/on-sound")
    assert eventually(lambda: Path("/tmp/on-sound").exists() and Path("/tmp/on-sound").read_text()) == "0\n"
    wait_for("idle", "none")
    submit(2, "touch /tmp/on-both")
    wait_for("drained", f"gpuready: smoke-hang on {SECOND_CARD}")
    assert not Path("/tmp/on-both").exists()
    FAULT_FILE.unlink()
    eventually(Path("/tmp/on-both").exists, 200, pause=1)
    wait_for("idle", "none")

    submit(2, f"echo skip > {FAULT_FILE}")
    wait_for("drained", f"gpuready: smoke-wrong-result on {SECOND_CARD}")
    FAULT_FILE.unlink()
    assert "still drained" in health_check()
    assert gpuready("clear").returncode == 0
    wait_for("idle", "none")


@pytest.mark.release
@on_machine(TWO_GPUS, needs_slurm)
def test_the_prolog_keeps_a_job_off_a_faulty_gpu_and_the_node_returns() -> None:
    Service("--interval", "2", "--timeout", "5").until("healthy", verified=True)
    keep_a_job_off_the_faulty_gpu()


@pytest.mark.release
@on_machine(TWO_GPUS, needs_slurm)
def test_the_prolog_does_the_same_with_no_service() -> None:
    keep_a_job_off_the_faulty_gpu()


@pytest.mark.release
@on_machine(TWO_GPUS, needs_slurm)
def test_the_brake_lets_a_fifth_of_twenty_nodes_drain_at_once() -> None:
    start_slurm()
    set_node("node", "State=DRAIN", "Reason=not part of this")
    # Slurm resumes no node that it has never heard of, and these have no slurmd.
    set_node("other[1-19]", "State=DOWN", "Reason=new")
    set_node("other[1-19]", "State=RESUME")
    os.remove("/dev/kfd")
    checks = [subprocess.Popen(["gpuready", "check", "--format", "slurm", "--drain", "--fresh", "--node-name", name,
                                "--state-dir", f"/tmp/{name}"], stdout=subprocess.PIPE, text=True)
              for name in (f"other{number}" for number in range(1, 20))]
    answers = [check.communicate()[0] for check in checks]
    reasons = subprocess.check_output(["scontrol", "show", "node"], text=True).count("Reason=gpuready:")
    assert sum("(drained)" in answer for answer in answers) == reasons <= 4
    assert sum("the brake holds" in answer for answer in answers) == 19 - reasons
