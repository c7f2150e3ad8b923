"""The README's two commands, in a clone on a bare Debian: typed by a new user with sudo, and by root."""
import shutil
import subprocess
from pathlib import Path

import pytest

from rig import SOURCE, require_programs, require_root
from rig.images import bare_debian

pytestmark = pytest.mark.release
# A described machine has no network, and apt needs one, so this one is made here.
NEW_MACHINE = """
mount -t tmpfs scratch $2; cd $2; cp -a $1 root; git clone --quiet --bare $3 root/srv/gpuready.git
cp /etc/resolv.conf /etc/hosts root/etc; mount -t proc proc root/proc; mount -t tmpfs shm root/dev/shm
mount -t devpts -o newinstance,ptmxmode=666 pts root/dev/pts; mount --rbind -o ro /sys root/sys
chroot root env -i PATH=/usr/sbin:/usr/bin sh -ec '
  apt-get -qq update; apt-get -qq install --no-install-recommends git sudo > /dev/null; rm -r /var/lib/apt/lists/*
  useradd --create-home newcomer; chown -R newcomer /srv/gpuready.git
  echo "newcomer ALL=(ALL) NOPASSWD: ALL" > /etc/sudoers.d/newcomer; exec su --login newcomer --command "$0"' "$4"
"""
SESSION = """set -e; git clone file:///srv/gpuready.git; cd gpuready
scripts/run || echo "the doctor ended with $?"
dpkg-query --show | grep -E 'mesa|ocl-icd|pocl|rocm|docker|podman|libvulkan' || echo "the GPU software is as it was"
scripts/test
"""


def test_both_commands_work_from_a_clone(tmp_path: Path) -> None:
    require_root()
    ran = subprocess.run(["unshare", "--mount", "--pid", "--fork", "--kill-child", "bash", "-ec", NEW_MACHINE, "bash",
                          bare_debian(), tmp_path, SOURCE, SESSION], stdin=subprocess.DEVNULL, text=True,
                         stdout=subprocess.PIPE, timeout=3600)
    print(ran.stdout)
    assert ran.returncode == 0
    for words in ("the doctor ended with 1", "the GPU software is as it was", "PASSED", "needs root"):
        assert words in ran.stdout


# Engines and user namespaces refuse a chroot, so this root is a real one. It is on disk, to serve as an overlay's base.
# A bare Debian has no umount, so the old root's is used. The site's own certificates come along, for a proxy.
ROOTS_MACHINE = """
cd $2; cp -a $1 root; mount --bind root root; git clone --quiet $3 root/srv/gpuready; cp $4 root/usr/local/bin
cp /etc/resolv.conf /etc/hosts root/etc; cp -a /usr/local/share/ca-certificates root/usr/local/share
mount -t proc proc root/proc; mount --rbind /dev root/dev; mount --rbind /sys root/sys
cd root; pivot_root . mnt; /mnt/usr/bin/umount --lazy /mnt; cd /srv/gpuready
exec env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root CI=true \\
  NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt scripts/test
"""


def test_every_test_passes_for_root(tmp_path: Path) -> None:
    """With CI=true, a test that lacks a package fails rather than skips."""
    require_root()
    require_programs("micromamba")
    ran = subprocess.run(["unshare", "--mount", "--pid", "--fork", "--kill-child", "bash", "-ec", ROOTS_MACHINE, "bash",
                          bare_debian(), tmp_path, SOURCE, str(shutil.which("micromamba"))], stdin=subprocess.DEVNULL,
                         text=True, stdout=subprocess.PIPE, timeout=3600)
    shutil.rmtree(tmp_path / "root")
    print(ran.stdout[-20000:])
    assert ran.returncode == 0 and " passed" in ran.stdout and " skipped" not in ran.stdout
