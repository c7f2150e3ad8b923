"""Every command keeps --timeout, and says what it could not read."""
import pytest

from rig import run

# A FUSE mount whose server never reads a request.
DEAD_MOUNT = """
mknod /dev/fuse c 10 229; mkdir -p /mnt/dead; exec 9<> /dev/fuse
mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 dead /mnt/dead
"""


@pytest.mark.parametrize("command", [
    "doctor --rocm-path /mnt/dead/rocm", "doctor --from /mnt/dead/a.json", "smoke --rocm-path /mnt/dead/rocm",
    "review /mnt/dead/compose.yaml", "inspect /mnt/dead/a.whl", "inspect /mnt", "args --from /mnt/dead/a.json",
    "clear --state-dir /mnt/dead/state", "serve --config /mnt/dead/serve.conf",
    "check --format npd --config /mnt/dead/serve.conf"])
def test_a_path_on_a_dead_mount_is_named(command: str) -> None:
    result = run(f"{DEAD_MOUNT} gpuready {command} --timeout 1", gpus=[{"model": "rx7900xtx"}], root=True, timeout=25)
    assert "/mnt" in result.check(2).err + result.out


def test_a_dead_folder_on_the_search_path_costs_only_itself() -> None:
    report = run(f"{DEAD_MOUNT} PATH=/mnt/dead/bin:$PATH /run/rig/bin/gpuready doctor --json --timeout 8",
                 gpus=[{"model": "rx7900xtx"}], root=True, rocm=True).check().json()
    assert report["verdict"] == "ready" and [gap["what"] for gap in report["unchecked"]] == ["/mnt/dead/bin"]


def test_a_section_that_is_stuck_names_its_file() -> None:
    report = run(f"{DEAD_MOUNT} ROCM_PATH=/mnt/dead/rocm gpuready doctor --quick --json --timeout 3",
                 gpus=[{"model": "rx7900xtx"}], root=True).check().json()
    assert {"runtimes", "/mnt/dead/rocm"} <= {gap["what"] for gap in report["unchecked"]} and report["gpus"]


def test_a_stopped_engine_holds_no_command() -> None:
    result = run("""
        kill -STOP $(cat /run/docker.pid)
        for command in 'verify --container a' 'snapshot --container a' 'verify localhost/plain' 'inspect a/b'; do
          (timeout -s KILL 25 gpuready $command --timeout 1 2>&1 || echo "status $?") > "said $RANDOM" &
        done
        wait; cat said*""", gpus=[{"model": "rx7900xtx"}], root=True, engine="docker").check()
    assert "status 137" not in result.out and result.out.count("status ") == 4
