"""The service as its clients meet it, slow and careless ones included."""
import base64
import os
import re
import resource
import shutil
import socket
import ssl
import time
from pathlib import Path

from rig.service import PORT, Service, connect, eventually, fetch, gpuready, make_certificate, on_machine

PRIVATE_ROUTES = ("/", "/metrics", "/v1/report", "/v1/events")


def statuses(request: bytes) -> list[int]:
    """Of the answers that come before the service closes the connection."""
    with connect() as client:
        client.sendall(request)
        return [int(status) for status in re.findall(rb"HTTP/1.1 (\d+)", client.makefile("rb").read())]


@on_machine()
def test_it_listens_on_loopback_alone_and_refuses_a_port_in_use() -> None:
    Service()
    listeners = [line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines() if line.split()[3] == "0A"]
    assert listeners == [f"0100007F:{PORT:04X}"]
    second = gpuready("serve")
    assert second.returncode == 2 and "EADDRINUSE" in second.stderr and str(PORT) in second.stderr


@on_machine()
def test_routes_are_read_only_and_requests_are_bounded() -> None:
    service = Service()
    service.until("healthy")
    assert [service.get(path)[0] for path in PRIVATE_ROUTES] == [200] * 4
    assert [service.get(path)[0] for path in ("/nothing", "/healthzz", "/../etc/passwd")] == [404] * 3
    assert [fetch("/healthz", method=method)[0] for method in ("POST", "PUT", "DELETE")] == [405] * 3
    assert fetch("/healthz", method="HEAD") == (200, "")
    assert service.get("/healthz?expect-gpus=many")[0] == 400
    live = b"GET /livez HTTP/1.1\r\nHost: x\r\n"
    assert statuses(live + b"Content-Length: 9000000000\r\n\r\n") == [413]
    assert statuses(live + b"Transfer-Encoding: chunked\r\n\r\n") == [413]
    assert statuses(live + b"X: y\r\n" * 6000) == [431]
    assert statuses(live + b"Connection: close\r\nCookie: " + b"y" * 32000 + b"\r\n\r\n") == [200]
    assert statuses(b"\x00\xff nonsense\r\n\r\n") == [400]
    assert statuses(b"GET /livez HTTP/1.0\r\n\r\n") == [200]
    assert statuses((live + b"\r\n") * 50 + live + b"Connection: close\r\n\r\n") == [200] * 51


@on_machine()
def test_slow_clients_delay_nobody_and_are_dropped() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
    service = Service()
    service.until("healthy")
    idle = service.descriptors()
    slow = [connect() for _ in range(700)]
    for letter in b"GET /healthz HTTP/1.1\r\nX: " + b"y" * 30:
        for client in slow:
            try:
                client.send(bytes([letter]))
            except OSError:
                pass
        # Before any slow client's deadline, so it cannot have waited for one to leave.
        began = time.monotonic()
        assert service.get("/healthz")[0] == 200 and time.monotonic() - began < 4
        if service.descriptors() < idle + 10:
            return
        time.sleep(1)
    raise AssertionError("clients that never finish a request were kept")


@on_machine(files={"/etc/token": "\ufeffs3cret\r"})
def test_a_token_guards_all_but_the_health_routes() -> None:
    service = Service("--token-file", "/etc/token")
    service.until("healthy")
    assert [service.get(path)[0] for path in PRIVATE_ROUTES] == [401] * 4
    basic = "Basic " + base64.b64encode(b"anyone:s3cret").decode()
    offers = {"Bearer s3cret": 200, "bearer s3cret": 200, basic: 200, "Bearer s3cre": 401, "Bearer s3cret2": 401,
              "Bearer ": 401, "s3cret": 401, "Basic !": 401}
    assert {offer: service.get("/metrics", Authorization=offer)[0] for offer in offers} == offers
    os.remove("/dev/kfd")
    service.until("unhealthy", summary="", ids=["device-node-missing"])
    assert gpuready("check", "--format", "npd").returncode == 1


@on_machine()
def test_tls_serves_a_renewed_certificate_without_a_restart() -> None:
    flags, trusting = make_certificate()
    service = Service(*flags, "--expect-gpus", "2", tls=trusting)
    service.until("unhealthy")
    assert "gpu-missing" in gpuready("check", "--format", "npd").stdout
    with socket.create_connection(("127.0.0.1", PORT)) as plain:
        plain.sendall(b"GET /livez HTTP/1.1\r\n\r\n")
        assert service.get("/livez")[0] == 200

    _, service.tls = make_certificate("renewed")
    mismatched = gpuready("serve", "--tls-cert", "/tmp/tls.crt", "--tls-key", "/tmp/renewed.key")
    assert mismatched.returncode == 2 and "/tmp/renewed.key" in mismatched.stderr
    for suffix in ("crt", "key"):
        shutil.copy(f"/tmp/renewed.{suffix}", f"/tmp/tls.{suffix}")
    assert eventually(lambda: service.get("/livez"))[0] == 200
    try:
        fetch("/livez", tls=trusting)
    except ssl.SSLCertVerificationError:
        return
    raise AssertionError("the old certificate is still served")


@on_machine(files={"/etc/gpuready/serve.conf":
                   "\ufeff# Ours.\r\n\r\nListen = '127.0.0.1:9001'\r\nEXPECT_GPUS=2 # Two\r"})
def test_a_flag_beats_a_variable_which_beats_the_file() -> None:
    Service(port=9001).until("unhealthy", ids=["gpu-missing"])
    variables = {**os.environ, "GPUREADY_LISTEN": ":9002", "GPUREADY_EXPECT_GPUS": "1"}
    Service(port=9002, env=variables).until("healthy")
    Service("--listen", "localhost:9003", "--expect-gpus", "3", port=9003, env=variables).until("unhealthy")


@on_machine(files={"/tmp/typo.conf": "\nintervall = 5", "/tmp/bad.conf": "taint = perhaps", "/tmp/empty": ""})
def test_a_wrong_setting_is_named() -> None:
    wrong = {"--interval 0": "--interval", "--interval soon": "soon", "--timeout -1": "--timeout",
             "--listen 9770": "9770", "--listen :70000": "70000", "--listen 192.0.2.1:80": "192.0.2.1",
             "--max-workers 0": "--max-workers", "--ignore no-such-id": "no-such-id",
             "--tls-cert /tmp/empty": "--tls-key", "--tls-cert /tmp/empty --tls-key /tmp/empty": "/tmp/empty",
             "--token-file /tmp/empty": "empty", "--token-file /tmp/none": "/tmp/none", "--taint": "--node-name",
             "--state-dir /tmp/empty": "/tmp/empty", "--for nobody-here": "nobody-here", "--engine docker": "--image",
             "--config /tmp/none": "/tmp/none", "--config /tmp/typo.conf": "line 2: there is no setting 'intervall'",
             "--config /tmp/bad.conf": "line 1: taint takes yes or no", "--config /dev/zero": "/dev/zero"}
    for flags, named in wrong.items():
        refused = gpuready("serve", *flags.split())
        assert refused.returncode == 2 and named in refused.stderr
    refused = gpuready("serve", env={**os.environ, "GPUREADY_INTERVAL": "5m"})
    assert refused.returncode == 2 and "GPUREADY_INTERVAL" in refused.stderr


@on_machine(files={"/tmp/token": "first"})
def test_a_changed_token_file_is_read_again() -> None:
    service = Service("--token-file", "/tmp/token")

    def let_in() -> list[str]:
        return [word for word in ("first", "second", "")
                if service.get("/metrics", Authorization=f"Bearer {word}")[0] == 200]

    assert let_in() == ["first"]
    Path("/tmp/token").write_text("\ufeffsecond\r\n")
    assert let_in() == ["second"]
    Path("/tmp/token").write_text("")
    assert let_in() == [] and service.get("/livez")[0] == 200
