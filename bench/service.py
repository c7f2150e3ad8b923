#!/usr/bin/env python3
"""usage: sudo bench/service.py [idle|full|growth|rate|hang|vanish]...

Measures the service of the build (or of GPUREADY_BUILD) on described machines. Needs nginx and wrk.

  idle    resident memory and processor time, probes included, with eight GPUs and TLS, over five minutes; and
          the same with a scrape on a new connection every 15 s
  full    resident memory with TLS, 64 partitions and a full history, after every route has been asked for
  growth  memory and descriptors over 10,000 checks, with requests all the while
  rate    /healthz against one nginx worker that returns the same body
  hang    the 99th percentile of /healthz while a kernel hangs, against a healthy GPU's
  vanish  the time from the removal of /dev/kfd to a 503, at the default interval
"""
import json
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from rig.files import write  # noqa: E402
from rig.service import (FAULT_FILE, PORT, RADEON_WITH_HIP, Service, connect, eventually, fetch,  # noqa: E402
                         log, make_certificate, on_machine)

EIGHT_GPUS = [{"model": "rx7900xtx", "count": 8}]
QUIET: dict[str, Any] = {"stderr": subprocess.DEVNULL}


def medians(rounds: list[tuple[float, float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*rounds)]


def resident_mib(service: Service, field: str = "VmRSS") -> float:
    return int(Path(f"/proc/{service.process.pid}/status").read_text().split(f"{field}:")[1].split()[0]) / 1024


def processor_seconds(service: Service) -> float:
    """Its own, and that of the probes that it has reaped."""
    eventually(lambda: not service.children())
    fields = Path(f"/proc/{service.process.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


@on_machine(RADEON_WITH_HIP, gpus=EIGHT_GPUS, timeout=500)
def idle() -> None:
    flags, trusting = make_certificate()
    alone, scraped = (Service(*flags, "--listen", f"127.0.0.1:{port}", port=port, tls=trusting, **QUIET)
                      for port in (PORT, PORT + 1))
    for service in (alone, scraped):
        service.until("healthy", verified=True)
    time.sleep(5)
    before, began = [processor_seconds(alone), processor_seconds(scraped)], time.monotonic()
    for _ in range(20):
        time.sleep(15)
        assert scraped.get("/metrics")[0] == 200
    for name, service, start in zip(("idle", "scraped"), (alone, scraped), before):
        share = (processor_seconds(service) - start) / (time.monotonic() - began)
        print(f"{name}: {resident_mib(service):.1f} MiB resident ({resident_mib(service, 'RssAnon'):.1f} private), "
              f"{share:.3%} of a core")


@on_machine(gpus=[{"model": "mi300x-cpx", "count": 8}], timeout=500)
def full() -> None:
    cards = [f"0000:{bus:02x}:00.0" for bus in range(3, 11)]
    events = [{"time": "2026-01-01T00:00:00Z", "kind": kind, "id": "gpu-hang", "text": "x" * 200, "boot": "b" * 36,
               "gpus": [card] if card else [], "uuids": [f"GPU-5eed0000000000{card[5:7]}"] if card else [],
               "jobs": ["pod research/a-long-training-run-worker-17"]}
              for _ in range(60) for card in ["", *cards] for kind in ("raised", "kernel-log")]
    lines = [{"history_format": 1}, *(event | {"number": number} for number, event in enumerate(events, 1))]
    write("/var/lib/gpuready/history.jsonl", "\n".join(map(json.dumps, lines)))
    flags, trusting = make_certificate()
    service = Service(*flags, "--interval", "1", tls=trusting, **QUIET)
    service.until("healthy")
    samples = []
    for _ in range(20):
        log(f"amdgpu {cards[0]}: amdgpu: [gfxhub0] no-retry page fault (src_id:0 ring:24 vmid:8 pasid:32770)")
        assert all(service.get(path)[0] == 200 for path in ("/", "/metrics", "/v1/report", "/v1/events"))
        service.let_pass(2)
        time.sleep(0.3)
        samples.append((resident_mib(service), resident_mib(service, "RssAnon")))
    resident, private = medians(samples)
    print(f"full: {len(service.json('/v1/events')['events'])} events, {resident:.1f} MiB resident ({private:.1f} "
          f"private), at most {max(samples)[0]:.1f} between checks; peak {resident_mib(service, 'VmHWM'):.1f}")


@on_machine(gpus=EIGHT_GPUS, timeout=1800)
def growth() -> None:
    flags, trusting = make_certificate()
    service = Service(*flags, "--interval", "0.001", tls=trusting, **QUIET)
    for goal in (500, 5_500, 10_500):
        samples = []
        while (service.metric("checks_total") or 0) < goal:
            assert all(service.get(path)[0] in (200, 503) for path in ("/", "/healthz/0", "/v1/report", "/v1/events"))
            samples.append((resident_mib(service, "RssAnon"), service.descriptors()))
            time.sleep(0.2)
        memory, descriptors = zip(*samples[-20:])
        print(f"growth: after {goal} checks, {statistics.median(memory):.2f} MiB private, "
              f"{statistics.median(descriptors):.0f} descriptors")


def requests_a_second(port: int) -> float:
    output = subprocess.check_output(["wrk", "-t1", "-c16", "-d3s", f"http://127.0.0.1:{port}/healthz"], text=True)
    assert "Non-2xx" not in output and "errors" not in output
    return float(re.findall(r"Requests/sec:\s*(\S+)", output)[0])


@on_machine(gpus=EIGHT_GPUS)
def rate() -> None:
    service = Service(**QUIET)
    service.until("healthy")
    Path("/tmp/nginx.conf").write_text(f"""daemon off; worker_processes 1; pid /tmp/nginx.pid; events {{}}
        http {{ access_log off; keepalive_requests 100000000; default_type application/json;
                server {{ listen 127.0.0.1:8080; return 200 '{service.get("/healthz")[1]}'; }} }}""")
    subprocess.Popen(["nginx", "-c", "/tmp/nginx.conf"])
    eventually(lambda: fetch("/", 8080))
    rounds = [(requests_a_second(PORT), requests_a_second(8080)) for _ in range(5)]
    ours, theirs = medians(rounds)
    print(f"rate: {ours:.0f} requests a second; nginx: {theirs:.0f}; ratio {ours / theirs:.2f}")


def p99_microseconds() -> float:
    times = []
    with connect() as client:
        for _ in range(3000):
            began = time.perf_counter()
            client.sendall(b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n")
            assert client.recv(4096).endswith(b"}\n")
            times.append(time.perf_counter() - began)
            time.sleep(0.001)
    return statistics.quantiles(times, n=100)[-1] * 1e6


@on_machine(RADEON_WITH_HIP, timeout=400)
def hang() -> None:
    def measure(fault: str, status: str) -> float:
        FAULT_FILE.write_text(fault)
        service = Service("--interval", "1", "--timeout", "5", **QUIET)
        service.until(status)
        result = p99_microseconds()
        service.stop()
        return result

    healthy, hung = medians([(measure("", "healthy"), measure("hang", "unhealthy")) for _ in range(5)])
    print(f"hang: 99th percentile {hung:.0f} µs; healthy: {healthy:.0f} µs; ratio {hung / healthy:.2f}")


@on_machine(gpus=EIGHT_GPUS)
def vanish() -> None:
    service = Service(**QUIET)
    times = []
    for _ in range(20):
        service.until("healthy")
        began = time.perf_counter()
        os.rename("/dev/kfd", "/dev/away")
        eventually(lambda: service.get("/healthz")[0] == 503, pause=0.002)
        times.append((time.perf_counter() - began) * 1000)
        os.rename("/dev/away", "/dev/kfd")
    print(f"vanish: 503 after {statistics.median(times):.0f} ms, and at most {max(times):.0f}")


if __name__ == "__main__":
    benchmarks = {"idle": idle, "full": full, "growth": growth, "rate": rate, "hang": hang, "vanish": vanish}
    if not set(sys.argv[1:]) <= benchmarks.keys():
        sys.exit(__doc__)
    for name in sys.argv[1:] or benchmarks:
        benchmarks[name]()
