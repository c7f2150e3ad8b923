"""The socket of AMD's device plugin, read by a real gRPC client."""
import json
import os
import socket
import subprocess
from typing import Any

from rig import conda_env
from rig.files import write
from rig.service import CARD, SECOND_CARD, Service, gpuready, log, on_machine

SOCKET = "/var/lib/amd-metrics-exporter/amdgpu_device_metrics_exporter_grpc.socket"
# The names and numbers by which the plugin reads the answer.
PROTOCOL = """syntax = "proto3"; package metricssvc;
message Nothing {}
message Row { string ID = 1; string UUID = 2; string Health = 3; string Device = 5; }
message Rows { repeated Row GPUState = 1; }
service MetricsService { rpc List(Nothing) returns (Rows); rpc SetError(Nothing) returns (Nothing); }"""


def with_grpcurl() -> dict[str, Any]:
    return {"env": {"GRPCURL": str(conda_env("grpcurl", "grpcurl") / "bin/grpcurl")}}


def call(method: str) -> "subprocess.CompletedProcess[str]":
    write("/tmp/health.proto", PROTOCOL)
    return subprocess.run([os.environ["GRPCURL"], "-plaintext", "-max-time", "20", "-import-path", "/tmp", "-proto",
                           "health.proto", f"unix://{SOCKET}", f"metricssvc.MetricsService/{method}"],
                          capture_output=True, text=True)


def health() -> dict[str, str]:
    answer = call("List")
    assert answer.returncode == 0, answer.stderr
    return {row["Device"]: row["Health"] for row in json.loads(answer.stdout)["GPUState"]}


@on_machine(prepare=with_grpcurl, gpus=[{"model": "mi300x", "partitions": 2, "count": 2}])
def test_a_faulty_cards_partitions_are_unhealthy_and_no_others() -> None:
    service = Service("--amd-health-socket", "--expect-gpus", "3")
    sound = dict.fromkeys((CARD, "amdgpu_xcp_0", SECOND_CARD, "amdgpu_xcp_1"), "healthy")
    assert health() == sound
    log(f"amdgpu {SECOND_CARD}: amdgpu: GPU reset(1) failed")
    service.until("unhealthy", hard=True)
    faulty = sound | dict.fromkeys((SECOND_CARD, "amdgpu_xcp_1"), "unhealthy")
    with socket.socket(socket.AF_UNIX) as silent, socket.socket(socket.AF_UNIX) as confused:
        silent.connect(SOCKET)
        confused.connect(SOCKET)
        confused.sendall(b"GET / HTTP/1.1\r\n\r\n" * 3)
        assert health() == faulty
    assert "Unimplemented" in call("SetError").stderr
    second = gpuready("serve", "--amd-health-socket", "--listen", "127.0.0.1:9771")
    assert second.returncode == 2 and "AMD's exporter may have it" in second.stderr

    service.process.kill()
    service.process.wait()
    service = Service("--amd-health-socket")
    assert health() == faulty
    assert gpuready("clear").returncode == 0
    service.until("healthy")
    assert health() == sound
