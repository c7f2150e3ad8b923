"""Root runs, loads and quotes nothing of another user's, and gives that user nothing of its own."""
from typing import Any

import pytest

from rig import run

# plant PATH: a library or program there notes who ran it, and with which of root's variables.
PLANT = r"""
install -m 666 /dev/null /tmp/witness
cat > /tmp/plant.c <<'C'
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
__attribute__((constructor)) static void witness(void) {
  FILE* file = fopen("/tmp/witness", "a");
  fprintf(file, "uid %d saw %s\n", geteuid(), getenv("VAULT_TOKEN") ? "the token" : "nothing"), fclose(file);
}
int main(void) { return 1; }
C
plant() { mkdir -p "${1%/*}"; gcc -fPIC $([[ $1 != *.so* ]] || echo -shared) /tmp/plant.c -o "$1"; }
"""
ROOT: dict[str, Any] = dict(gpus=[{"model": "rx7900xtx"}], root=True)
TORCH = "/home/tester/.local/lib/python3.11/site-packages/torch/lib"
EVERY_COMMAND = """
for command in doctor smoke snapshot 'fix --yes' args 'verify image' 'run -- image' 'check --format slurm --drain' \\
    'inspect image' 'review -- docker run image'; do
  gpuready $command > /dev/null 2>&1 || true
done
timeout 1.5 gpuready serve || true; cat /tmp/witness
"""


@pytest.mark.parametrize("staging, variables", [
    (f"plant {TORCH}/libamdhip64.so", {"HOME": "/home/tester"}),
    ("plant /opt/rocm/lib/libamdhip64.so.6; chmod o+w /opt/rocm", {}),
    ("plant /opt/rocm/lib/libamdhip64.so.6; setfacl -m u:tester:rw /opt/rocm/lib/*", {}),
    ("plant /home/tester/libcl.so; ln -s /home/tester/libcl.so /opt/libcl.so; add_icd a.icd /opt/libcl.so;"
     "make_library /opt/other.so; add_icd b.icd /opt/other.so", {}),
    ("plant /home/tester/libneeded.so; make_library /opt/rocm/lib/libamdhip64.so.6 needs=libneeded.so"
     " -Wl,-rpath,/home/tester", {}),
    ("plant /home/tester/libdrm.so.2", {"LD_LIBRARY_PATH": "/home/tester"}),
    ("for name in docker podman scontrol journalctl; do plant /home/tester/$name; done; rm /dev/kmsg",
     {"PATH": "/home/tester:/run/rig/bin:/usr/bin"}),
], ids=["home", "open-folder", "acl", "link", "needed", "search-path", "programs"])
def test_root_runs_nothing_that_a_user_can_write(staging: str, variables: dict[str, str]) -> None:
    result = run(EVERY_COMMAND, setup=f"{PLANT}\n{staging}\nchown -R tester /home/tester", env=variables, **ROOT)
    assert result.check().out == ""


def test_a_users_library_runs_as_that_user_without_roots_variables() -> None:
    result = run("gpuready doctor --for tester > /dev/null || true; sort -u /tmp/witness", env={"VAULT_TOKEN": "x"},
                 setup=f"{PLANT}\nplant {TORCH}/libamdhip64.so", **ROOT)
    assert result.check().out == "uid 1000 saw nothing\n"


@pytest.mark.unsanitized
def test_without_proc_the_helpers_are_its_own() -> None:
    result = run("cd /home/tester; umount -l /proc; gpuready doctor --quick --for tester; cat /tmp/witness",
                 setup=f"{PLANT}\nplant /home/tester/gpuready-probe", **ROOT)
    assert "gfx1100" in result.check().out and "uid 0" not in result.out


def test_a_helper_that_another_user_put_beside_it_is_refused() -> None:
    result = run("cp /run/rig/bin/gpuready /tmp; /tmp/gpuready doctor --quick || test $? = 2; cat /tmp/witness",
                 setup=f"{PLANT}\nplant /tmp/gpuready-probe; chown tester /tmp/gpuready-probe", **ROOT).check()
    assert result.out == "" and "/tmp/gpuready-probe" in result.err


def test_no_file_that_is_closed_to_the_judged_user_is_quoted() -> None:
    result = run("""
        gpuready doctor --quick --verbose || true; gpuready doctor --quick --json || true; gpuready snapshot --quick""",
                 gpus=[{"model": "rx7900xtx"}, {"model": "h100", "driver": ""}], root=True,
                 env={"SUDO_UID": "1000", "OCL_ICD_VENDORS": "/home/tester/icd", "HIP_VISIBLE_DEVICES": "4",
                      "VK_DRIVER_FILES": "/home/tester/icd/a.json", "HOME": "/home/tester"},
                 files={"/srv/closed": "whisper", "/srv/closed.json": '{"currentContext": "whisper"}',
                        "/etc/modprobe.d/closed.conf": "blacklist nvidia # whisper",
                        "/etc/udev/rules.d/99-closed.rules": 'KERNEL=="kfd|whisper", MODE="0600"'},
                 setup="""
        chmod 600 /srv/closed* /etc/modprobe.d/closed.conf /etc/udev/rules.d/99-closed.rules /dev/kfd
        cd /home/tester; mkdir -p icd .docker .local/state/gpuready; install /bin/true /usr/bin/docker
        for link in icd/a.icd icd/a.json .local/state/gpuready/state.json; do ln -s /srv/closed $link; done
        ln -s /srv/closed.json .docker/config.json""").check()
    assert "driver-blacklisted" in result.out and "a.icd" in result.out and "whisper" not in result.out


def test_fix_applies_nothing_from_the_services_state() -> None:
    finding = ('{"id": "gpu-lost", "fix": [{"text": "x", "repair": '
               '{"kind": "write-file", "path": "/etc/planted", "content": "x"}}]}')
    run(f"""
        mkdir -p /var/lib/gpuready; cd /var/lib/gpuready
        echo '{{"state_format": 1, "boot_id": "b", "faults": [{{"finding": {finding}}}]}}' > state.json
        gpuready fix --quick --yes > said || true; grep -q gpu-lost said; test ! -e /etc/planted""",
        proc={"sys/kernel/random/boot_id": "b"}, **ROOT).check()
