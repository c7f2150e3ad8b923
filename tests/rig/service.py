"""Tests of the health service: Python functions that run on a described machine, and what they use there."""
import http.client
import importlib
import inspect
import json
import os
import socket
import ssl
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from rig.description import Machine
from rig.paths import RIG_SOURCE, SOURCE
from rig.runner import run_on

PORT = 9770
CARD = "0000:03:00.0"
SECOND_CARD = "0000:04:00.0"
BOOT_ID = "sys/kernel/random/boot_id"
FAULT_FILE = Path("/tmp/fault")
RADEON: dict[str, Any] = dict(gpus=[{"model": "rx7900xtx"}], root=True)
RADEON_WITH_HIP = RADEON | dict(rocm=True, env={"AMDSIM_FAULT_FILE": str(FAULT_FILE)})
Scenario = Callable[[], None]
_scenarios: dict[str, Scenario] = {}


def run_there(scenario: Scenario, timeout: float = 180, **description: Any) -> str:
    """Calls a function that `on_machine` has seen on the machine described, and returns what it printed."""
    folder = RIG_SOURCE / Path(inspect.getfile(scenario)).resolve().parent.relative_to(SOURCE)
    start = "import sys; sys.path[:0] = sys.argv[1:3]; from rig import service; service.play(*sys.argv[3:])"
    command = ["/usr/bin/python3", "-Bc", start, f"{RIG_SOURCE}/tests", str(folder),
               Path(inspect.getfile(scenario)).stem, scenario.__name__]
    machine = Machine.described(**description)
    return run_on(machine, command, timeout, program_text=inspect.getsource(scenario)).check().out


def on_machine(base: dict[str, Any] = RADEON, prepare: Callable[[], dict[str, Any]] = dict,
               **changes: Any) -> Callable[[Scenario], Scenario]:
    """Makes a function run on a described machine. `prepare` runs outside it first, and adds to the description."""
    def decorate(scenario: Scenario) -> Scenario:
        _scenarios[scenario.__name__] = scenario

        def from_outside() -> None:
            print(run_there(scenario, **(base | changes | prepare())), end="")
        return from_outside
    return decorate


def play(module: str, name: str) -> None:
    importlib.import_module(module)
    try:
        _scenarios[name]()
    except AssertionError as error:
        frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
        print(*(f"{key} = {value!r:.600}" for key, value in frame.f_locals.items()), sep="\n", file=sys.stderr)
        raise


def eventually(condition: Callable[[], Any], seconds: float = 60, pause: float = 0.05) -> Any:
    """Returns the first true value. A server that is not up yet counts as false."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if value := condition():
                return value
        except (ConnectionError, TimeoutError):
            pass
        assert time.monotonic() < deadline, f"not true after {seconds} s"
        time.sleep(pause)


def fetch(path: str, port: int = PORT, tls: ssl.SSLContext | None = None, method: str = "GET",
          **headers: str) -> tuple[int, str]:
    connection = (http.client.HTTPSConnection("127.0.0.1", port, timeout=10, context=tls) if tls
                  else http.client.HTTPConnection("127.0.0.1", port, timeout=10))
    try:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def connect() -> socket.socket:
    return socket.create_connection(("127.0.0.1", PORT), timeout=30)


def gpuready(*arguments: str, **options: Any) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(["gpuready", *arguments], capture_output=True, text=True, timeout=60, **options)


def log(*messages: str) -> None:
    """Adds records to the machine's kernel log."""
    records = Path("/dev/kmsg")
    first = len(records.read_text().splitlines())
    with records.open("a") as file:
        for number, message in enumerate(messages, first):
            file.write(f"3,{number},{time.monotonic_ns() // 1000},-;{message}\n")


def reboot() -> None:
    """As far as the service can tell. The machine needs `proc={BOOT_ID: ...}`."""
    Path("/proc", BOOT_ID).write_text(os.urandom(8).hex())
    Path("/dev/kmsg").write_text("")


def sysfs(name: str, card: str = CARD) -> Path:
    return Path("/sys/bus/pci/devices", card, name)


def make_certificate(name: str = "tls") -> tuple[list[str], ssl.SSLContext]:
    """Returns the flags that serve with a new certificate, and a client that trusts only that one."""
    certificate, key = f"/tmp/{name}.crt", f"/tmp/{name}.key"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes",
                    "-subj", "/CN=gpuready", "-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate,
                    "-keyout", key], check=True, capture_output=True)
    return ["--tls-cert", certificate, "--tls-key", key], ssl.create_default_context(cafile=certificate)


class Service:
    """A running `gpuready serve`. It ends with the machine, if not before."""

    def __init__(self, *flags: str, port: int = PORT, tls: ssl.SSLContext | None = None, wrapper: Sequence[str] = (),
                 **options: Any) -> None:
        self.port, self.tls = port, tls
        self.process = subprocess.Popen([*wrapper, "gpuready", "serve", *flags], **options)
        eventually(lambda: self.process.poll() is not None or self.get("/livez"))
        assert self.process.poll() is None, "the service did not start"

    def get(self, path: str, **headers: str) -> tuple[int, str]:
        return fetch(path, self.port, self.tls, "GET", **headers)

    def json(self, path: str) -> Any:
        return json.loads(self.get(path)[1])

    def until(self, status: str, path: str = "/healthz", **fields: Any) -> Any:
        """Waits for a health body with this status and these fields, and returns it."""
        def matches() -> Any:
            code, text = self.get(path)
            body = json.loads(text)
            assert code == (200 if body["status"] == "healthy" else 503)
            return body if body | fields | {"status": status} == body else None
        try:
            return eventually(matches)
        except AssertionError:
            raise AssertionError(f"{path} never became {status} {fields}: {self.get(path)}") from None

    def metric(self, series: str) -> float | None:
        samples = dict(line.rsplit(" ", 1) for line in self.get("/metrics")[1].splitlines())
        return float(samples[f"gpuready_{series}"]) if f"gpuready_{series}" in samples else None

    def let_pass(self, count: int, counter: str = "checks_total") -> None:
        goal = (self.metric(counter) or 0) + count
        eventually(lambda: (self.metric(counter) or 0) >= goal)

    def children(self) -> list[str]:
        tasks = Path(f"/proc/{self.process.pid}/task")
        return subprocess.run("cat */children", shell=True, cwd=tasks, capture_output=True, text=True).stdout.split()

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def stop(self) -> None:
        self.process.terminate()
        assert self.process.wait(timeout=2) == 0
