"""Rules, sections and commands register themselves as a program starts, in the order in which it was linked."""
import json
import random
import shlex
import subprocess
from pathlib import Path
from typing import Any

from rig import BUILD, require, require_programs, run

# Faults of many topics at once, and two GPUs that share some of them.
SICK_MACHINE: dict[str, Any] = dict(
    gpus=[{"model": "rx7900xtx"}, {"model": "rx7900xtx", "driver": "vfio-pci"}, {"model": "a100"}],
    member_of=["video"],
    env={"HSA_OVERRIDE_GFX_VERSION": "9", "ROCR_VISIBLE_DEVICES": "7", "VK_DRIVER_FILES": "/absent.json"},
    kmsg=["amdgpu 0000:03:00.0: amdgpu: ring gfx_0.0.0 timeout, signaled seq=1, emitted seq=3",
          "NVRM: Xid (PCI:0000:05:00): 79, pid=1, GPU has fallen off the bus."],
    setup="add_icd a.icd libabsent.so; add_icd b.icd ''; add_rocm 6.3.3; add_rocm 5.7.1")
REPORTS = ["doctor --quick --json", "doctor --quick", "explain --list", "--help", "fix --quick --dry-run"]


def relink(program: str, folder: Path, order: str) -> None:
    commands = subprocess.check_output(["ninja", "-C", BUILD, "-t", "commands", "-s", program], text=True)
    link = shlex.split(next(part for part in commands.split("&&") if f" -o {program} " in part))
    places = [place for place, word in enumerate(link) if word.endswith(".o")]
    objects = [link[place] for place in reversed(places)]
    assert len(objects) > 5
    if order == "shuffled":
        random.Random(11).shuffle(objects)
    for place, name in zip(places, objects, strict=True):
        link[place] = name
    link[link.index("-o") + 1] = str(folder / program)
    folder.mkdir(exist_ok=True)
    subprocess.run(link, cwd=BUILD, check=True)


def test_the_order_of_linking_changes_no_report(tmp_path: Path) -> None:
    require_programs("ninja")
    require((BUILD / "build.ninja").exists(), "needs a build that Ninja made")
    tmp_path.chmod(0o755)
    for order in ("reversed", "shuffled"):
        for program in ("gpuready", "gpuready-probe"):
            relink(program, tmp_path / order, order)
    script = "\n".join(f"for folder in /run/rig/bin /srv/linked/*; do $folder/gpuready {arguments} 2>&1 | "
                       "grep -v '^  \"time\":' || true; printf '\\0'; done"
                       for arguments in REPORTS)
    outputs = run(script, mounts={"/srv/linked": tmp_path}, **SICK_MACHINE).check().out.split("\0")
    assert len(json.loads(outputs[0])["findings"]) > 5
    for number, arguments in enumerate(REPORTS):
        as_built, backwards, shuffled = outputs[3 * number:3 * number + 3]
        assert as_built == backwards == shuffled, arguments
