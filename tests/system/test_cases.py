"""Runs every case of tests/cases."""
import pytest

from rig import cases, replay, run_on
from rig.stacks import STACKS

# Speed belongs to the benchmarks: a case's `seconds` only catches a hang, so it allows for a busy machine.
_SLACK_SECONDS = 30


def marked(case: cases.Case) -> object:
    in_ci = not case.machine.stack or STACKS[case.machine.stack].in_ci
    marks = [] if in_ci else [pytest.mark.release, pytest.mark.upstream]
    return pytest.param(case, id=str(case), marks=marks + [pytest.mark.unsanitized] * ("unsanitized" in case.keys))


@pytest.mark.parametrize("case", list(map(marked, cases.load_all())))
def test_case(case: cases.Case) -> None:
    recording = replay.recording_of(case)
    if recording and recording.exists() and not case.shortfalls(replay.replay(case, recording)):
        return  # A replay that falls short proves nothing: a snapshot is redacted. The machine then decides.
    result = run_on(case.machine, case.command, timeout=(case.expect.seconds or 60) + _SLACK_SECONDS,
                    records=recording is not None)
    if shortfalls := case.shortfalls(result):
        pytest.fail("\n".join([*shortfalls, str(result)]), pytrace=False)
    if recording and result.snapshot:
        replay.keep(result.snapshot, recording)
