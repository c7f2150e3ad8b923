#!/usr/bin/env python3
"""usage: bench/nvidia_idle.py [SECONDS]

The processor time of the `gpuready serve` on PATH, probes included, on this machine's idle NVIDIA GPUs at the default
interval. The default of 300 s covers one whole check and the brief ones between.
"""
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path


def processor_seconds(pid: int) -> float:
    """Its own, and that of the probes that it has reaped."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def metric(name: str) -> str:
    with urllib.request.urlopen("http://127.0.0.1:19770/metrics") as answer:
        return str(answer.read().decode().split(f"\ngpuready_{name} ")[1].split()[0])


def main(seconds: float) -> None:
    with tempfile.TemporaryDirectory() as state, subprocess.Popen(
            ["gpuready", "serve", "--listen", "127.0.0.1:19770", "--state-dir", state]) as service:
        try:
            time.sleep(45)  # Past the first kernel, and midway between two checks.
            checks, before = int(metric("checks_total")), processor_seconds(service.pid)
            time.sleep(seconds)
            share = (processor_seconds(service.pid) - before) / seconds
            print(f"{share:.3%} of a core over {int(metric('checks_total')) - checks} checks; "
                  f"healthy {metric('healthy')}, verified {metric('verified')}")
        finally:
            service.terminate()


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 300)
