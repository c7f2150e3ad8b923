"""Seeded markers in every variable, path, name and address that the probe reads reach no snapshot and no Markdown."""
import random
import re
import shlex
import string
from typing import Any

import pytest

from rig import SOURCE, run

SHARE = "gpuready snapshot {0}; gpuready doctor --markdown {0} || test $? != 2"


def variables_that_it_keeps() -> list[str]:
    """From the product's own list, so that a new entry is tested too."""
    listing = (SOURCE / "probe/variables.cpp").read_text().split("kNames = words(")[1].split(");")[0]
    return " ".join(re.findall(r'"([^"]+)"', listing)).split()


class Markers:
    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.planted: list[str] = []

    def word(self) -> str:
        self.planted.append("".join(self.chance.choices(string.ascii_lowercase, k=9)))
        return self.chance.choice([str.lower, str.title])(self.planted[-1])

    def host(self) -> str:
        return f"{self.word()}.{self.word()}.example".lower()

    def folder(self) -> str:
        top = self.chance.choice(["/home", "/scratch", "/mnt/c/Users", "/srv", "/tmp", "/run/media", "/var/home", ""])
        name = self.chance.choice(["{} {}", "{}-{}", ".{}_{}", "{}'s {}", "{}é{}"]).format(self.word(), self.word())
        return f"{top}/{name}/{self.word()}"

    def found_in(self, text: str) -> list[str]:
        return [line for line in text.lower().splitlines() if any(marker in line for marker in self.planted)]


def marked_machine(mark: Markers) -> dict[str, Any]:
    first, last, domain = mark.word().lower(), mark.word().lower(), mark.host()
    account = mark.chance.choice([f"{first}.{last}@{domain}", f"{mark.word()}\\{first}.{last}", f"{first}_{last}"])
    env = {name: mark.folder() for name in variables_that_it_keeps()
           if re.search("PATH|HOME|DIR|PREFIX|FILES|FILENAMES|VENDORS|_ENV|_CONF$|_CONFIG$|_LIB$|_DRIVERS$", name)}
    env["PATH"] += f":/run/rig/bin:/usr/bin:/bin:/opt/{last}/bin:/usr/local/{first}2/bin"
    env |= {f"{start}{mark.word().upper()}": mark.word() for start in
            ("HSA_", "HIP", "GPU_", "CUDA_", "NVIDIA_", "NCCL_", "NEO", "LD_", "AMD_", "XDG_DATA_", "VK_", "")}
    env |= {"DOCKER_HOST": mark.chance.choice(["ssh://{}@{}", "tcp://{1}:2375", "{1}:2375"]).format(
                mark.word(), mark.host()),
            "CONTAINER_HOST": f"ssh://{mark.word()}@{mark.host()}/run/podman.sock", "DOCKER_CONTEXT": mark.word(),
            "CONTAINER_CONNECTION": mark.word(), "HOME": mark.folder(), "HIP_VISIBLE_DEVICES": "5"}
    group = mark.word().lower()
    library = f"{mark.folder()}/lib/libamdocl64.so"
    return dict(
        gpus=[{"model": "rx7900xtx"}, {"model": "h100", "driver": ""}], env=env, groups={group: 4000},
        proc={"cmdline": f"root=/dev/{mark.word()} ip={mark.host()} iommu=pt"},
        files={"/etc/apt/sources.list.d/gpu.list":
               f"deb [signed-by=/{mark.word()}.gpg] https://{mark.word()}:{mark.word()}@{mark.host()}/{mark.word()}"
               f"/rocm/apt/6.3 focal main # {mark.word()}\n"
               f"deb http://{mark.host()}:3142/{mark.word()}/repo.radeon.com/amdgpu/6.3/ubuntu focal main",
               "/etc/yum.repos.d/gpu.repo":
               f"[{mark.word()}]\nbaseurl=https://{mark.host()}/compute/cuda/repos/rhel9/x86_64?t={mark.word()}",
               "/etc/modprobe.d/site.conf": f"install nvidia /bin/false {mark.word()} https://{mark.host()}",
               "/etc/udev/rules.d/99-site.rules":
               f'KERNEL=="renderD*", ATTRS{{serial}}=="{mark.word()}", MODE="0600", RUN+="{mark.word()}"',
               f"{env['OCL_ICD_VENDORS']}/{mark.word()}.icd": library,
               f"{env['OCL_ICD_VENDORS']}/{mark.word()}.icd": f"{mark.folder()}/libgone.so",
               f"{env['HOME']}/.bashrc": f"export HIP_VISIBLE_DEVICES=5 KEY={mark.word()}"},
        setup=f"""
            hostname {mark.host()}; chgrp 4000 /dev/kfd; chmod 600 /dev/dri/renderD128
            ACCOUNT={shlex.quote(account)} perl -pi -e 's/^tester:/$ENV{{ACCOUNT}}:/' /etc/passwd
            install /bin/true /usr/bin/docker; make_library {shlex.quote(library)} needs=libabsent.so.1
            make_library {shlex.quote(env['ROCM_PATH'])}/lib/libamdhip64.so.6""")


@pytest.mark.parametrize("seed", range(8))
def test_no_marker_is_shared(seed: int) -> None:
    mark = Markers(seed)
    shared = run(SHARE.format(""), **marked_machine(mark)).check().out
    assert mark.found_in(shared) == []
    for kept in ("libamdhip64.so.6", "libgone.so", "/rocm/apt/6.3", "HIP_VISIBLE_DEVICES=5", "iommu=pt", "LD_LIBRARY"):
        assert kept in shared


def test_a_private_image_is_not_named() -> None:
    mark = Markers(0)
    image = f"{mark.host()}:5000/{mark.word()}/{mark.word()}:{mark.word()}".lower()
    shared = run(f"""
        docker tag localhost/plain {image}
        gpuready verify --quick --markdown -- --group-add nameless -e TOKEN={mark.word()} {image} || test $? = 1
        gpuready verify --quick --markdown -- -e TOKEN={mark.word()} {image} || test $? != 2
        gpuready snapshot --quick -- {image}
        gpuready verify --json --markdown -- {image} || test $? = 2""",
                 gpus=[{"model": "rx7900xtx"}], root=True, engine="docker").check().out
    assert mark.found_in(shared) == [] and "private-image" in shared


def test_a_runtimes_switch_and_a_common_path_are_kept() -> None:
    env = {"HSA_ENABLE_SDMA": "0", "LD_LIBRARY_PATH": "/opt/mine/lib:/home/tester/.venv/lib/python3.12/site-packages"}
    shared = run(SHARE.format("--quick"), gpus=[{"model": "rx7900xtx"}], env=env).check().out
    assert "HSA_ENABLE_SDMA=0" in shared and "=/opt/mine/lib:/home/user/.venv/lib/python3.12/site-packages" in shared


def test_an_account_that_is_a_letter_and_a_number_is_not_named() -> None:
    shared = run(SHARE.format("--quick"), gpus=[{"model": "rx7900xtx"}], env={"LD_LIBRARY_PATH": "/scratch/c4711/lib"},
                 setup="sed -i s/^tester:/c4711:/ /etc/passwd").check().out
    assert "=/scratch/user/lib" in shared and "c4711" not in shared
