"""`watch` is invisible to signals."""
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from rig import BUILD
from rig.service import eventually

LISTENER = """import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
print(os.getpid(), flush=True)
while True:
    print(int(signal.sigwait(signal.valid_signals())), flush=True)"""


def watched(*command: str) -> "subprocess.Popen[str]":
    # A test run that was started in the background or by nohup would hand down ignored signals.
    return subprocess.Popen(["env", "--default-signal", BUILD / "gpuready", "watch", "--", *command],
                            stdout=subprocess.PIPE, text=True, stderr=subprocess.DEVNULL, process_group=0)


def next_number(process: "subprocess.Popen[str]") -> int:
    assert process.stdout is not None
    return int(process.stdout.readline())


def is_gone(pid: int) -> bool:
    status = Path(f"/proc/{pid}/stat")
    return not status.exists() or status.read_text().split()[2] == "Z"


def test_every_signal_is_passed_on_and_a_kill_leaves_no_orphan() -> None:
    process = watched(sys.executable, "-c", LISTENER)
    command = next_number(process)
    try:
        for number in sorted(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}):
            os.kill(process.pid, number)
            assert next_number(process) == number
    finally:
        process.kill()
    eventually(lambda: is_gone(command))


@pytest.mark.parametrize("name", ["INT", "TERM", "KILL", "XCPU"])
def test_it_dies_as_its_command_died(name: str) -> None:
    assert watched("sh", "-c", f"ulimit -c 0; kill -{name} $$").wait(timeout=30) == -signal.Signals[f"SIG{name}"]


@pytest.mark.parametrize("continued", ["watch", "command"])
def test_a_command_that_stops_itself_gives_the_shell_back(continued: str) -> None:
    process = watched("sh", "-c", "echo $$; kill -STOP $$; exit 7")
    command = next_number(process)
    assert os.WSTOPSIG(os.waitpid(process.pid, os.WUNTRACED)[1]) == signal.SIGSTOP
    os.kill(process.pid if continued == "watch" else command, signal.SIGCONT)
    assert process.wait(timeout=30) == 7


def test_under_a_limit_on_file_size_the_command_still_runs() -> None:
    ran = subprocess.run(["sh", "-c", 'ulimit -f 100; exec "$0" watch -- echo ran', BUILD / "gpuready"],
                         capture_output=True, text=True, check=True)
    assert ran.stdout == "ran\n" and "not watched" in ran.stderr
