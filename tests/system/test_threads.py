"""Races that would crash a probe once in some hundreds of runs, under a preload that makes them certain."""
import subprocess

import pytest

from rig import SOURCE, cached, run


@pytest.mark.unsanitized
def test_no_thread_races_a_preloads_set_up_or_its_own_detaching() -> None:
    source = SOURCE / "tests/standins/thread_races.c"
    build = ["gcc", "-shared", "-fPIC", str(source), "-o", "races.so"]
    folder = cached("thread-races", lambda folder: subprocess.run(build, cwd=folder, check=True), source.read_text())
    notes = run(f"""for command in 'doctor' 'check --format nagios' 'inspect /usr/bin/true'; do
                      RACES=/tmp/races LD_PRELOAD={folder}/races.so gpuready $command >&2 || true
                    done; cat /tmp/races""", gpus=[{"model": "rx7900xtx"}]).check().out.splitlines()
    assert {"gpuready-probe: set up", "gpuready-probe: detached"} <= set(notes)
    assert {note for note in notes if "RACE" in note} == set()
