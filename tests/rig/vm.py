"""Runs a script under Debian's kernel in QEMU: a real /dev/kfd, render nodes, udev and cgroup v2."""
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from rig.cache import cached
from rig.description import Machine
from rig.files import write, write_all
from rig.images import add_busybox
from rig.needs import require, require_programs, require_root
from rig.paths import BUILD, SEARCH_PATH, SOURCE
from rig.result import Result
from rig.software import account_files

_INIT = Path(__file__).with_name("vm-init.sh")
_BOOT_MODULES = ("virtio_pci", "9pnet_virtio", "9p", "overlay")


def run_in_vm(script: str, modules: Sequence[str] = ("amdgpu", "virtio_gpu", "vgem"),
              files: Mapping[str, str] | None = None, timeout: float = 600) -> Result:
    """Runs a bash script as root, over a throw-away overlay of this machine's root. `files` precede udev's start."""
    require_root()
    require_programs("qemu-system-x86_64", "apt-get", "busybox", "cpio", "depmod")
    kernel = cached("vm-kernel", _fetch_kernel)
    initramfs = cached("vm-initramfs", lambda folder: _make_initramfs(kernel / "layer", folder), _INIT.read_text())
    with tempfile.TemporaryDirectory(prefix="gpuready-vm-") as name:
        exchange = Path(name)
        write_all(exchange / "files", {**account_files(Machine()), **(files or {})})
        write(exchange / "script", script)
        write(exchange / "settings", f"modules={shlex.quote(' '.join(modules))}\nsearch_path={SEARCH_PATH}")
        shares = {"host": Path("/"), "layer": kernel / "layer", "bin": BUILD, "source": SOURCE, "exchange": exchange}
        try:
            subprocess.run(_qemu_command(kernel / "vmlinuz", initramfs / "initramfs", shares), timeout=timeout,
                           stdin=subprocess.DEVNULL, check=True)
            failure = "the virtual machine stopped early"
        except subprocess.TimeoutExpired:
            failure = f"no answer in {timeout} s"
        return Result.read(exchange, f"{failure}\n{(exchange / 'console').read_text(errors='replace')[-4000:]}")


def _qemu_command(kernel: Path, initramfs: Path, shares: dict[str, Path]) -> list[str]:
    command = ["qemu-system-x86_64", "-accel", "tcg", "-m", "2G", "-nodefaults", "-display", "none", "-nic", "none",
               "-no-reboot", "-device", "virtio-gpu-pci", "-serial", f"file:{shares['exchange']}/console",
               "-kernel", str(kernel), "-initrd", str(initramfs),
               "-append", "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests init_on_alloc=0"]
    for tag, folder in shares.items():
        access = "" if tag == "exchange" else ",readonly=on"
        command += ["-virtfs", f"local,path={folder},mount_tag={tag},security_model=none,multidevs=remap{access}"]
    return command


def _fetch_kernel(folder: Path) -> None:
    """Unpacks the kernel and udev rather than installing them, which would change how this machine boots."""
    depends = subprocess.run(["apt-cache", "depends", "linux-image-amd64"], capture_output=True, text=True).stdout
    images = [word for word in depends.split()[1:] if word.startswith("linux-image-")]
    fetched = subprocess.run(["apt-get", "download", *images[:1], "udev"], cwd=folder, capture_output=True, text=True)
    require(images and fetched.returncode == 0, f"needs Debian's kernel: {fetched.stderr.strip()[-300:]}")
    layer = folder / "layer"
    for name in ("bin", "sbin", "lib"):
        (layer / "usr" / name).mkdir(parents=True)
        (layer / name).symlink_to(f"usr/{name}")
    for package in folder.glob("*.deb"):
        subprocess.run(f"dpkg-deb --fsys-tarfile {package.name} | tar -x --keep-directory-symlink -C layer",
                       shell=True, cwd=folder, check=True)
        package.unlink()
    next(layer.glob("boot/vmlinuz-*")).rename(folder / "vmlinuz")
    subprocess.run(["/sbin/depmod", "--basedir", layer, _release(layer)], check=True)


def _release(layer: Path) -> str:
    return next((layer / "lib/modules").iterdir()).name


def _make_initramfs(layer: Path, folder: Path) -> None:
    root = folder / "root"
    add_busybox(root)
    shutil.copy(_INIT, root / "init")
    (root / "modules").mkdir()
    steps = subprocess.check_output(["/sbin/modprobe", "--dirname", layer, "--set-version", _release(layer),
                                     "--show-depends", "--all", *_BOOT_MODULES], text=True)
    in_order = dict.fromkeys(Path(line.split()[1]) for line in steps.splitlines() if line.startswith("insmod"))
    for number, module in enumerate(in_order):
        shutil.copy(module, root / "modules" / f"{number:02}-{module.name}")
    subprocess.run("find . | cpio --quiet --create --format newc > ../initramfs", shell=True, cwd=root, check=True)
    shutil.rmtree(root)
