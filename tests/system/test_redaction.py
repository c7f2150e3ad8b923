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


@pytest.mark.unsanitized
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
    assert "=/scratch/private-user/lib" in shared and "c4711" not in shared


# Ways to a shared report, for the account that the flags name. The last prints as the terminal does.
REPORTS = ["gpuready doctor --quick --markdown {0}",
           "gpuready snapshot --quick {0} | gpuready doctor --markdown --from -",
           "gpuready snapshot --quick {0} | gpuready doctor --from -",
           "gpuready snapshot --quick {0} | gpuready explain --from - 'the printer is out of paper'"]
# As sudo does, it gives the command root's name and home.
SUDO = r"""
    install -m 4755 /usr/bin/setpriv /usr/local/bin/as-root
    printf '%s\n' '#!/bin/sh' 'exec as-root --reuid 0 --regid 0 --clear-groups \
        env USER=root HOME=/root PATH=/usr/sbin:/usr/bin:/bin "$@"' > /usr/local/bin/sudo; chmod 755 /usr/local/bin/sudo
"""


def paste(report: str, command: str, then: str, **machine: Any) -> str:
    """Runs the report's first line that has this command, and then another. Gives what both printed."""
    machine = {"gpus": [{"model": "rx7900xtx"}], **machine, "setup": SUDO + machine.get("setup", "")}
    return run(f"""{report} > /tmp/report || true; cat /tmp/report
                   eval "$(grep -m 1 -E '^ {{4,}}.*{command}' /tmp/report)"; {then}""", **machine).check().out


@pytest.mark.parametrize("report", REPORTS)
@pytest.mark.parametrize("group", ["", "groupadd -g 4000 acme-gpu; chgrp 4000 /dev/kfd /dev/dri/*",
                                   "chgrp 4000 /dev/kfd /dev/dri/*"])
def test_a_pasted_fix_adds_the_reporter_to_the_group(report: str, group: str) -> None:
    shared = paste(report.format(""), "usermod", "id -G tester | grep -qw $(stat -c %g /dev/kfd)",
                   member_of=[], setup=group)
    assert "tester" not in shared and "acme" not in shared


@pytest.mark.parametrize("report", REPORTS)
@pytest.mark.parametrize(("account", "is_named"), [("acmebot", False), ("jellyfin", True)])
def test_a_pasted_fix_adds_another_account(report: str, account: str, is_named: bool) -> None:
    shared = paste(report.format(f"--for {account}"), "usermod", f"id -G {account} | grep -qw 109",
                   root=True, setup=f"useradd -r {account}")
    assert (account in shared) == is_named


@pytest.mark.parametrize("report", REPORTS)
def test_a_pasted_fix_edits_a_file_in_the_reporters_home(report: str) -> None:
    shared = paste(report.format(""), "sed -i", "grep -q '^# export' ~/.bashrc", env={"HIP_VISIBLE_DEVICES": "5"},
                   setup="echo 'export HIP_VISIBLE_DEVICES=5' > ~tester/.bashrc; chown -R tester ~tester")
    assert "tester" not in shared


@pytest.mark.parametrize("report", REPORTS)
@pytest.mark.parametrize(("folder", "can_be_said"), [("/home/tester/cuda/lib64", True), ("/scratch/tester/lib", True),
                                                     ("/home/tester/thesis/lib", False), ("/home/bob/lib", False)])
def test_a_pasted_export_is_true_or_left_out(report: str, folder: str, can_be_said: bool) -> None:
    before = f"/usr/local/cuda/lib64/stubs:{folder}"
    shared = paste(report.format(""), "export .*LD_LIBRARY_PATH",
                   f'test "$LD_LIBRARY_PATH" = {folder if can_be_said else before}',
                   gpus=[{"model": "rtx4090"}], env={"LD_LIBRARY_PATH": before},
                   setup="add_nvidia_driver $LIB; make_library /usr/local/cuda/lib64/stubs/libcuda.so.1")
    assert ("`gpuready doctor` prints it" in shared.replace("\\", "")) != can_be_said
    assert not re.search("tester|thesis|bob", shared)
