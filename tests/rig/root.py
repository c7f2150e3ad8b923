"""Moves this process into a throw-away overlay of a root, with a /dev, /run, /sys and /tmp of its own."""
import ctypes
import fcntl
import os
import socket
import struct
from pathlib import Path

from rig.files import make_node

_MS_RDONLY, _MS_REMOUNT, _MS_BIND, _MS_REC = 1, 32, 4096, 16384
_MNT_DETACH = 2
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_COMMON_NODES = {"null": (1, 3), "zero": (1, 5), "full": (1, 7), "random": (1, 8), "urandom": (1, 9), "tty": (5, 0)}
_COMMON_LINKS = {"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"}
_libc = ctypes.CDLL(None, use_errno=True)


def _check(status: int, what: object) -> None:
    if status != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(what))


def _mount(source: Path | str, target: Path, kind: str, flags: int, options: str = "") -> None:
    _check(_libc.mount(os.fsencode(source), bytes(target), kind.encode(), ctypes.c_ulong(flags), options.encode()),
           f"{source} on {target}")


def mount_new(kind: str, target: Path, options: str = "") -> None:
    target.mkdir(parents=True, exist_ok=True)
    _mount(kind, target, kind, 0, options)


def bind(source: Path, target: Path, writable: bool = False) -> None:
    if source.is_dir():
        target.mkdir(parents=True, exist_ok=True)
    elif not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        target.touch()
    _mount(source, target, "", _MS_BIND | _MS_REC)
    if not writable:
        _mount("", target, "", _MS_REMOUNT | _MS_BIND | _MS_RDONLY)


def enter(lower: Path, scratch: Path, hidden: list[Path], read_only: dict[Path, Path],
          writable: dict[Path, Path]) -> None:
    """The new root lacks `hidden`. Each mapping gives, for a path there, the real file or folder to show."""
    if os.getpid() != 1:
        raise RuntimeError("a machine is only ever built in namespaces of its own")
    mount_new("tmpfs", scratch)
    for layer in ("upper", "work"):
        (scratch / layer).mkdir()
    for path in hidden:  # Overlayfs's whiteouts: deleting an SDK file by file would double a machine's cost.
        make_node(scratch / "upper" / path.relative_to("/"), (0, 0), 0)
    new = scratch / "root"
    mount_new("overlay", new, f"lowerdir={lower},upperdir={scratch}/upper,workdir={scratch}/work")
    _add_kernel_file_systems(new)
    for target, source in (read_only | writable).items():
        bind(source, new / target.relative_to("/"), writable=target in writable)
    os.chdir(new)
    _check(_libc.pivot_root(b".", b"."), new)
    _check(_libc.umount2(b".", _MNT_DETACH), "the old root")
    os.chdir("/")


def start_loopback() -> None:
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def _add_kernel_file_systems(new: Path) -> None:
    mount_new("proc", new / "proc")
    for name in ("dev", "run", "sys", "proc/driver"):
        mount_new("tmpfs", new / name, "mode=755")
    for name in ("tmp", "dev/shm"):
        mount_new("tmpfs", new / name)
    mount_new("devpts", new / "dev/pts", "newinstance,ptmxmode=666")
    for name, numbers in _COMMON_NODES.items():
        make_node(new / "dev" / name, numbers, 0o666)
    for name, target in _COMMON_LINKS.items():
        (new / "dev" / name).symlink_to(target)
    for name in ("class", "module", "bus/pci/devices"):
        (new / "sys" / name).mkdir(parents=True)
    bind(Path("/sys/devices/system"), new / "sys/devices/system")
    bind(Path("/sys/fs"), new / "sys/fs", writable=True)  # Engines need the real cgroups.
