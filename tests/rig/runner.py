"""Runs a command on a described machine, from outside it."""
import pickle
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from rig import engines, software
from rig.boot import Job
from rig.cache import hip_runtime
from rig.description import Machine
from rig.images import IMAGES
from rig.needs import require, require_programs, require_root
from rig.paths import BUILD, CACHE, SOURCE
from rig.result import Result
from rig.stacks import stack_root

BASH = ["bash", "-e", "-o", "pipefail", "-c"]
_NAMESPACES = ["unshare", "--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child"]
_SHORT_DEADLINE = re.compile(r"--timeout\W+\d\b")
# Isolated, so that no variable keeps it from saving its bytecode for the next machine.
_BOOT = [sys.executable, "-IS", "-c",
         "import sys; sys.path.insert(0, sys.argv[1]); from rig import boot; boot.main(boot.Path(sys.argv[2]))"]


def run(script: str, timeout: float = 120, **description: Any) -> Result:
    """Runs a bash script, which stops at its first failure, on the machine that the keywords describe."""
    return run_on(Machine.described(**description), [*BASH, script], timeout)


def run_on(machine: Machine, command: list[str], timeout: float | None = 120, interactive: bool = False,
           records: bool = False, program_text: str = "") -> Result:
    """With `records`, the result also holds the machine's quick snapshot. `program_text` is what the command runs."""
    # A short deadline is meant for one hang, and must not be used up by the tests that run beside this one.
    priority = ["nice", "-n", "-5"] if _SHORT_DEADLINE.search(" ".join([*command, program_text])) else []
    job = Job(machine, command, root=Path("/"), rocm=None, images={}, interactive=interactive, records=records)
    _prepare(job)
    with tempfile.TemporaryDirectory(prefix="gpuready-rig-") as name:
        exchange = Path(name)
        (exchange / "job").write_bytes(pickle.dumps(job))
        (exchange / "results").mkdir()
        with (exchange / "log").open("w") as log:
            streams: dict[str, Any] = {} if interactive else dict(stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            try:
                subprocess.run([*priority, *_NAMESPACES, *([] if machine.online else ["--net"]), *_BOOT,
                                SOURCE / "tests", exchange], timeout=timeout, **streams)
                failure = "the machine could not be built"
            except subprocess.TimeoutExpired:
                failure = f"no answer in {timeout} s"
        return Result.read(exchange / "results", f"{failure}\n{(exchange / 'log').read_text(errors='replace')[-4000:]}")


def _prepare(job: Job) -> None:
    """Checks and fetches what the machine needs, while there is still a network."""
    machine = job.machine
    require_root()
    require(BUILD.is_dir(), f"needs a build in {BUILD}")
    (CACHE / "linker").mkdir(parents=True, exist_ok=True)
    for icd in machine.icds:
        require((software.VENDORS / software.ICD_FILES[icd]).exists(), f"needs the {icd} OpenCL driver")
    if machine.rocm or machine.stack:
        require((BUILD / "libamdsim.so").exists(), "needs the build's amdsim target")
    if machine.stack:
        job.root = stack_root(machine.stack)
    if machine.rocm:
        job.rocm = hip_runtime(machine.rocm) if isinstance(machine.rocm, str) else hip_runtime()
    if machine.engine:
        require_programs(*engines.PROGRAMS[machine.engine])
        job.images = {name: IMAGES[name]() for name in ["plain", *machine.images]}
