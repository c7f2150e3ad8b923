"""A machine's first process: builds the machine, runs one command on it, and takes everything down by exiting."""
import json
import os
import pickle
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rig import engines, hardware, root, software
from rig.description import DOCKER_GID, TESTER_UID, Machine
from rig.files import write
from rig.patch import apply
from rig.paths import BUILD, CACHE, RIG_BIN, RIG_EXCHANGE, RIG_SNAPSHOT, RIG_SOURCE, SEARCH_PATH, SOURCE

# The sanitizers' settings must reach the product, and their reports must get out, to the folder GPUREADY_REPORTS.
_INHERITED = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS", "LSAN_OPTIONS")


@dataclass
class Job:
    machine: Machine
    command: list[str]
    root: Path
    rocm: Path | None
    images: dict[str, Path]
    interactive: bool
    records: bool


def _build(job: Job, exchange: Path) -> None:
    machine = job.machine
    writable = {Path(target): Path(source) for target, source in machine.mounts.items()}
    if reports := os.environ.get("GPUREADY_REPORTS"):
        writable[Path(reports)] = Path(reports)
    root.enter(job.root, exchange / "scratch", hidden=[] if machine.stack else software.real_gpu_software(machine.icds),
               read_only={RIG_BIN: BUILD, RIG_SOURCE: SOURCE, CACHE: CACHE},
               writable={RIG_EXCHANGE: exchange / "results", CACHE / "linker": CACHE / "linker", **writable})
    if machine.online:
        software.prepare_for_apt(machine)
    else:
        root.start_loopback()
        software.add_accounts(machine)
    if not machine.stack:
        software.refresh_linker_cache(machine.icds)
    if job.rocm:
        root.bind(job.rocm, Path("/opt/rocm"))
    software.add_kernel(machine)
    hardware.add_gpus(machine)
    engines.install(machine.engine)
    for path, text in machine.files.items():
        write(path, text)
    if machine.setup:
        script = f". {RIG_SOURCE}/tests/rig/setup.sh\n{machine.setup}"
        subprocess.run(["bash", "-ec", script], check=True, stdout=sys.stderr)
    if machine.engine:
        engines.start(machine.engine, job.images)


def _as_user(machine: Machine) -> dict[str, Any]:
    name, home = ("root", "/root") if machine.root else ("tester", "/home/tester")
    env = {"PATH": SEARCH_PATH, "HOME": home, "USER": name, "LANG": "C.UTF-8"}
    env |= {name: os.environ[name] for name in _INHERITED if name in os.environ}
    if machine.rocm or machine.stack:
        env["LD_PRELOAD"] = str(RIG_BIN / "libamdsim.so")
    how: dict[str, Any] = {"cwd": home, "env": env | machine.env}
    if not machine.root:
        held = [machine.gids[group] for group in machine.member_of]
        how |= {"user": TESTER_UID, "group": TESTER_UID, "extra_groups": [*held, DOCKER_GID]}
    return how


def _take_snapshot(machine: Machine) -> None:
    snapshot = subprocess.run(["gpuready", "snapshot", "--quick"], stdout=subprocess.PIPE, text=True,
                              **_as_user(machine)).stdout
    (RIG_EXCHANGE / "snapshot").write_text(snapshot)
    if machine.patch is not None:
        write(RIG_SNAPSHOT, json.dumps(apply(machine.patch, snapshot)))


def _wait_as_init(child: int) -> int:
    """Reaps orphans meanwhile: unreaped, a worker that has ended would still seem to run."""
    while True:
        ended, status = os.wait()
        if ended == child:
            return os.waitstatus_to_exitcode(status)


def main(exchange: Path) -> None:
    job: Job = pickle.loads((exchange / "job").read_bytes())
    os.umask(0o022)
    os.environ["PATH"] = SEARCH_PATH
    for name in ("DOCKER_HOST", "DOCKER_CONTEXT", "CONTAINER_HOST"):  # Never the real machine's engine.
        os.environ.pop(name, None)
    _build(job, exchange)
    if job.records or job.machine.patch is not None:
        _take_snapshot(job.machine)
    how = _as_user(job.machine)
    if not job.interactive:
        for stream, name in (("stdout", "out"), ("stderr", "err")):
            how[stream] = (RIG_EXCHANGE / name).open("a")
            os.fchmod(how[stream].fileno(), 0o666)  # So that any user can open /dev/stderr.
    command = subprocess.Popen(job.command, **how)
    write(RIG_EXCHANGE / "exit", _wait_as_init(command.pid))
    os._exit(0)
