"""`gpuready fix`: consent, idempotence, an exact undo, kills, and real udev."""
from pathlib import Path
from typing import Any

import pytest

from rig import SOURCE, require, require_programs, run, run_in_vm

# Prints every name, owner, mode and byte that a repair may touch.
STATE = """
state() {
  find /etc/udev /etc/systemd/system /etc/OpenCL /etc/ld.so.conf.d /etc/modprobe.d /etc/group /etc/gshadow /dev/kfd \\
    /dev/dri -printf '%p %u %G %m\\n' -type f -exec md5sum {} + 2>/dev/null | sort || true
  find /etc -maxdepth 1 -name '.gpuready-*'
}
"""
ROOT_ONLY: dict[str, Any] = dict(
    gpus=[{"model": "rx7900xtx"}], root=True, listed_in=[], member_of=[],
    setup="chgrp 0 /dev/kfd /dev/dri/*; chmod 600 /dev/kfd /dev/dri/*; sed -i /^render/d /etc/group; grpconv")
SANDBOXED: dict[str, Any] = dict(
    gpus=[{"model": "rx7900xtx"}], root=True,
    files={"/etc/systemd/system/llm.service": "[Service]\nDynamicUser=yes\nPrivateDevices=yes\n"})
LIBRARY_OFF_PATH: dict[str, Any] = dict(
    gpus=[{"model": "radeon-vii"}], root=True, files={"/etc/OpenCL/vendors/amdocl64.icd": "libamdocl64.so"},
    setup="mkdir -p /opt/rocm-5.2.0/lib; cp /usr/lib/*/libdl.so.2 /opt/rocm-5.2.0/lib/libamdocl64.so")
BLACKLISTED: dict[str, Any] = dict(
    gpus=[{"model": "rx6900xt", "driver": ""}], root=True,
    setup=r"printf '# caf\351\r\n  blacklist amdgpu\r\nblacklist pcspkr' > /etc/modprobe.d/local.conf")


@pytest.mark.parametrize("machine, whom, finding", [
    (ROOT_ONLY, "--for tester", "device-root-only"), (SANDBOXED, "--for-service llm", "service-denies-device"),
    (LIBRARY_OFF_PATH, "", "icd-library-missing"), (BLACKLISTED, "", "driver-blacklisted")],
    ids=["nodes", "service", "icd", "blacklist"])
def test_repairs_once_and_undoes_exactly(machine: dict[str, Any], whom: str, finding: str) -> None:
    run(STATE + f"""
        found() {{ gpuready doctor --quick --json {whom} > /tmp/out || true; grep -q '"id": "{finding}"' /tmp/out; }}
        found; state > /tmp/broken
        gpuready fix --quick --yes {whom}; state > /tmp/fixed
        if found; then exit 9; fi
        gpuready fix --quick --yes {whom} || test {finding} = driver-blacklisted; state | diff /tmp/fixed -
        test -z "$(find /dev/kfd /dev/dri -type c -perm -o+w)"
        gpuready fix --undo --yes; state | diff /tmp/broken -
        found; test ! -e /var/lib/gpuready-fix/journal.json""", **machine).check()


def test_changes_nothing_without_consent() -> None:
    result = run(STATE + """
        state > /tmp/broken
        for answer in '' n 'yes please'; do
          if echo "$answer" | gpuready fix --quick --for tester; then exit 9; fi
        done
        state | diff /tmp/broken -; test ! -e /var/lib/gpuready-fix
        echo Y | gpuready fix --quick --for tester; grpck -r; gpuready doctor --quick --for tester""", **ROOT_ONLY)
    assert "give /dev/kfd the group render and the mode 0660" in result.check().out


def test_needs_root_to_apply() -> None:
    result = run("gpuready fix --quick --yes", gpus=[{"model": "rx7900xtx"}], member_of=[]).check(2)
    assert "add tester to the group render" in result.out and "sudo" in result.err


def test_only_prints_a_risky_repair() -> None:
    result = run(STATE + "state > /tmp/before; gpuready fix --quick --yes || test $? = 1; state | diff /tmp/before -",
                 gpus=[{"model": "rx6900xt", "driver": ""}], root=True, proc={"cmdline": "ro nomodeset"})
    assert "nomodeset" in result.check().out


def test_registers_no_library_that_a_user_can_replace() -> None:
    result = run(STATE + """
        chown -R tester /opt/rocm-5.2.0; state > /tmp/before
        gpuready fix --quick --yes || true; state | diff /tmp/before -""", **LIBRARY_OFF_PATH)
    assert "users other than root can write to /opt/rocm-5.2.0" in result.check().err


def test_undo_keeps_what_others_did_since() -> None:
    result = run("""
        gpuready fix --quick --yes --for tester
        useradd -G render later; echo '# mine' >> /etc/udev/rules.d/99-gpuready-kfd.rules
        gpuready fix --undo --yes || test $? = 1
        grep -qx 'render:x:[0-9]*:later' /etc/group; grep -q mine /etc/udev/rules.d/99-gpuready-kfd.rules
        test ! -e /etc/udev/rules.d/99-gpuready-render.rules""", **ROOT_ONLY)
    assert "99-gpuready-kfd.rules was changed by someone else" in result.check().err


@pytest.mark.unsanitized
@pytest.mark.parametrize("killed", ["fix", "undo"])
def test_a_kill_at_any_write_loses_nothing(killed: str) -> None:
    """strace kills the command on entering its first, second, ... call that would change something."""
    require_programs("strace")
    result = run(STATE + f"""
        fix="gpuready fix --quick --yes --for tester"; undo="gpuready fix --undo --yes"
        state > /tmp/broken; $fix >/dev/null; state > /tmp/fixed; $undo >/dev/null
        for call in rename chown chmod unlink; do
          for ((n = 1; ; n++)); do
            if [ {killed} = undo ]; then $fix >/dev/null; fi
            ended=0; strace -o /dev/null -e inject=$call:signal=KILL:when=$n ${killed} >/dev/null && ended=1
            if ((n % 2)); then $fix >/dev/null; state | diff /tmp/fixed -; fi
            $undo >/dev/null; state | diff /tmp/broken -
            if ((ended)); then break; fi
            echo killed
          done
        done""", timeout=300, **ROOT_ONLY)
    assert result.check().out.count("killed") >= 10


def test_undoes_a_journal_of_format_1() -> None:
    run(r"""
        mkdir -p /var/lib/gpuready-fix /etc/OpenCL/vendors /etc/modprobe.d /etc/made
        cp /run/rig/source/tests/stored/journal-1.json /var/lib/gpuready-fix/journal.json
        cd /etc; echo new > made/new.conf; echo /opt/lib/libx.so > OpenCL/vendors/x.icd; touch OpenCL/y.icd.disabled
        echo '# disabled by gpuready fix: blacklist amdgpu' > modprobe.d/x.conf; echo gpu7:x:7777:tester >> group
        gpuready fix --undo --yes
        printf 'lib\351%%.so\r\n' | cmp - OpenCL/vendors/x.icd; grep -qx 'blacklist amdgpu' modprobe.d/x.conf
        test -e OpenCL/y.icd -a ! -e made -a "$(stat -c %g:%a /dev/kfd)" = 0:600; ! grep gpu7 group""",
        gpus=[{"model": "rx7900xtx"}], root=True).check()


@pytest.mark.parametrize("journal, cause", [
    ('{"journal_format": 99}', "upgrade gpuready"), ('{"chang', "not valid JSON")])
def test_keeps_a_journal_that_it_cannot_read(journal: str, cause: str) -> None:
    path = "/var/lib/gpuready-fix/journal.json"
    result = run(f"gpuready fix --quick --yes --for tester || test $? = 2; cat {path}", files={path: journal},
                 **ROOT_ONLY).check()
    assert cause in result.err and result.out.strip() == journal


@pytest.mark.unsanitized
def test_root_only_kfd_under_real_amdgpu_and_udev() -> None:
    result = run_in_vm("""
        as_tester() { setpriv --reuid 1000 --regid 1000 --init-groups "$@"; }
        opens() { as_tester sh -c 'true <>/dev/kfd' 2>/dev/null; }
        before=$(stat -c %u:%g:%a /dev/kfd; cat /etc/group)
        if opens; then exit 8; fi
        as_tester gpuready doctor --quick || true
        gpuready fix --quick --yes --for tester
        opens
        chgrp 0 /dev/kfd; chmod 600 /dev/kfd; udevadm trigger --action add /dev/kfd; udevadm settle
        opens; stat -c 'udev gives %G %a' /dev/kfd
        gpuready fix --undo --yes
        udevadm trigger --action add /dev/kfd; udevadm settle
        test "$(stat -c %u:%g:%a /dev/kfd; cat /etc/group)" = "$before"
        if opens; then exit 9; fi
        """, modules=["amdgpu"], files={"/etc/udev/rules.d/50-udev-default.rules": ""})
    assert "[device-root-only]" in result.check().out and "udev gives render 660" in result.out
    assert (SOURCE / "udev/rules/99-gpuready-kfd.rules").read_text().strip() in result.out


def test_mends_an_account_that_comes_from_a_directory() -> None:
    require(Path("/var/lib/extrausers").is_dir(), "needs libnss-extrausers")
    result = run("""
        sed -i -E 's/^(passwd|group):.*/& extrausers/' /etc/nsswitch.conf
        gpuready doctor --quick --for member
        gpuready doctor --quick --for outsider || test $? = 1
        gpuready fix --quick --yes --for outsider; id -G outsider | grep -w 5000""",
                 gpus=[{"model": "rx7900xtx"}], root=True, setup="chgrp 5000 /dev/kfd /dev/dri/*",
                 files={"/var/lib/extrausers/passwd": "member:x:5001:5001::/:\noutsider:x:5002:5002::/:",
                        "/var/lib/extrausers/group": "lab-gpu:x:5000:member"})
    assert "sudo gpasswd -a outsider lab-gpu" in result.check().out
