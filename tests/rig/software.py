"""Gives a machine its accounts, drivers and kernel, and takes away those of the real one."""
import glob
import gzip
import os
import subprocess
import time
import zlib
from pathlib import Path

from rig.description import DOCKER_GID, TESTER_UID, Machine
from rig.files import write
from rig.paths import CACHE, RIG
from rig.root import bind

VENDORS = Path("/etc/OpenCL/vendors")
ICD_FILES = {"pocl": "pocl.icd", "rusticl": "rusticl.icd", "clover": "mesa.icd"}
_ICD_LIBRARIES = {"pocl": "libpocl.so", "rusticl": "libRusticlOpenCL.so", "clover": "libMesaOpenCL.so"}
_GPU_LIBRARIES = ("libamdhip64", "libhiprtc", "libhsa-runtime64", "libhsakmt", "libamd_comgr", "libvulkan_", "libze_",
                  "libcuda.", "libnvidia-")
_REAL_SETTINGS = (
    "/.dockerenv", "/opt/rocm*", "/usr/local/cuda*", "/usr/local/bin/nvcc", "/usr/bin/hipcc", "/usr/bin/hipconfig",
    "/usr/bin/rocminfo", "/usr/include/hip", "/usr/include/hsa", "/etc/vulkan/icd.d",
    "/usr/share/vulkan/icd.d", "/etc/cdi", "/etc/modprobe.d/*", "/etc/udev/rules.d/*", "/usr/lib/udev/rules.d/*",
    "/usr/bin/udevadm", "/etc/gpuready", "/var/lib/gpuready", "/var/lib/flatpak")
_AMDGPU_MODULE = "kernel/drivers/gpu/drm/amd/amdgpu/amdgpu.ko"
_SOME_FIRMWARE = ("sienna_cichlid_sos", "psp_13_0_0_sos", "gc_11_0_0_mec", "aldebaran_mec")


def account_files(machine: Machine) -> dict[str, str]:
    listed_in = machine.member_of if machine.listed_in is None else machine.listed_in
    groups = ["root:x:0:", f"tester:x:{TESTER_UID}:", f"docker:x:{DOCKER_GID}:tester"]
    groups += [f"{name}:x:{gid}:{'tester' * (name in listed_in)}" for name, gid in machine.gids.items()]
    users = ["root:x:0:0::/root:/bin/bash", f"tester:x:{TESTER_UID}:{TESTER_UID}::/home/tester:/bin/bash",
             "nobody:x:65534:65534::/nonexistent:/usr/sbin/nologin"]
    return {"/etc/group": "\n".join(groups), "/etc/passwd": "\n".join(users)}


def add_accounts(machine: Machine) -> None:
    for path, text in account_files(machine).items():
        write(path, text)
    for folder in ("/home/tester", f"/run/user/{TESTER_UID}"):
        os.makedirs(folder, exist_ok=True)
        os.chown(folder, TESTER_UID, TESTER_UID)


def prepare_for_apt(machine: Machine) -> None:
    """Keeps the system's own accounts, which packages need, and starts no daemon in the network that is shared."""
    write("/usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101")
    os.chmod("/usr/sbin/policy-rc.d", 0o755)
    for name, gid in {**machine.gids, "tester": TESTER_UID}.items():
        subprocess.run(["groupadd", "--force", "--gid", str(gid), name], check=True)
    listed_in = machine.member_of if machine.listed_in is None else machine.listed_in
    subprocess.run(["useradd", "--create-home", "--shell=/bin/bash", f"--uid={TESTER_UID}", "--gid=tester",
                    "--groups", ",".join(listed_in), "tester"], check=True)
    write("/etc/sudoers.d/tester", "tester ALL=(ALL) NOPASSWD: ALL\nDefaults !fqdn")
    os.chmod("/etc/sudoers.d/tester", 0o440)


def real_gpu_software(icds: list[str]) -> list[Path]:
    """All that this machine has of it, but for these OpenCL drivers."""
    unwanted = _GPU_LIBRARIES + tuple(library for name, library in _ICD_LIBRARIES.items() if name not in icds)
    libraries = [Path(folder, name) for folder in glob.glob("/usr/lib/*-linux-gnu") for name in os.listdir(folder)
                 if name.startswith(unwanted)]
    listed = set(VENDORS.iterdir()) - {VENDORS / ICD_FILES[name] for name in icds} if icds else {VENDORS}
    return [*libraries, *listed, *(Path(path) for pattern in _REAL_SETTINGS for path in glob.glob(pattern))]


def refresh_linker_cache(icds: list[str]) -> None:
    """ldconfig takes longer than all the rest of a machine, so its result is kept."""
    cache = Path("/etc/ld.so.cache")
    kept = CACHE / "linker" / "-".join([f"{zlib.crc32(cache.read_bytes()):08x}", *sorted(icds)])
    if not kept.exists():
        # ldconfig's temporary file has a fixed name, so machines that start together must not share a target.
        subprocess.run(["/sbin/ldconfig", "-X"], check=True)
        draft = kept.with_suffix(f".{time.monotonic_ns()}")
        draft.write_bytes(cache.read_bytes())
        draft.rename(kept)
    cache.write_bytes(kept.read_bytes())


def add_kernel(machine: Machine) -> None:
    """A distribution's kernel: amdgpu is a module, and has some firmware."""
    release = machine.proc.get("sys/kernel/osrelease", os.uname().release)
    write(f"/lib/modules/{release}/{_AMDGPU_MODULE}", "")
    write(f"/lib/modules/{release}/modules.dep", f"{_AMDGPU_MODULE}:")
    for name in _SOME_FIRMWARE:
        write(f"/lib/firmware/amdgpu/{name}.bin", "")
    write(f"/boot/config-{release}", machine.kernel_config)
    if Path("/proc/config.gz").exists():
        _replace_in_proc("config.gz", gzip.compress(f"{machine.kernel_config}\n".encode()))
    for name, text in {"cmdline": "root=/dev/sda1 ro iommu=pt", **machine.proc}.items():
        _replace_in_proc(name, f"{text}\n".encode())
    now_us = time.monotonic_ns() // 1000
    Path("/dev/kmsg").write_text("".join(f"3,{number},{now_us},-;{line}\n" for number, line in enumerate(machine.kmsg)))


def _replace_in_proc(name: str, content: bytes) -> None:
    replacement = RIG / "proc" / name
    replacement.parent.mkdir(parents=True, exist_ok=True)
    replacement.write_bytes(content)
    bind(replacement, Path("/proc", name), writable=True)
