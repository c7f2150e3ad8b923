"""A fleet in a real API server: a real service for each node, all on one described machine."""
import itertools
import json
import os
import subprocess
import threading
from collections import Counter
from pathlib import Path
from typing import Any

import pytest

from rig import hip_runtime, kubernetes
from rig.kubernetes import apply, is_tainted, kubectl, thing
from rig.paths import RIG_BIN, SEARCH_PATH
from rig.service import FAULT_FILE, Service, eventually, on_machine


def prepare() -> dict[str, Any]:
    return {"env": {"PATH": f"{kubernetes.kubernetes_programs()}:{SEARCH_PATH}", "HIP": str(hip_runtime())}}


def serve(number: int, *flags: str, marks: str = "--taint --node-condition", **options: Any) -> Service:
    port = 20_000 + number
    return Service("--listen", f"127.0.0.1:{port}", "--state-dir", f"/tmp/state-{number}", "--node-name", f"n{number}",
                   "--as-host", *marks.split(), "--timeout", "120", *flags, port=port, **options)


def nodes() -> list[Any]:
    return list((kubectl("get", "nodes") or {"items": []})["items"])


def tally(label: str) -> Counter[str]:
    return Counter(node["metadata"].get("labels", {}).get(f"gpuready/{label}", "") for node in nodes())


def conditions() -> Counter[str]:
    return Counter(row["status"] for node in nodes() for row in node["status"].get("conditions", []))


def send_heartbeats(name: str) -> None:
    """As its kubelet would, but so often that one falls between any two calls, as on a slow API server."""
    connection, authorization = kubernetes.connect()
    headers = authorization | {"Content-Type": "application/merge-patch+json"}
    for beat in itertools.count():
        status = {"status": {"nodeInfo": {"bootID": str(beat)}}}
        connection.request("PATCH", f"/api/v1/nodes/{name}/status", json.dumps(status), headers)
        connection.getresponse().read()


def freeze_taints(node: str) -> None:
    version = "admissionregistration.k8s.io/v1"
    updates = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["nodes"]}
    unchanged = {"expression": "object.spec.taints == oldObject.spec.taints", "message": "the taints are frozen"}
    apply(thing(version, "ValidatingAdmissionPolicy", "freeze",
                spec={"matchConstraints": {"resourceRules": [updates]}, "validations": [unchanged]}),
          thing(version, "ValidatingAdmissionPolicyBinding", "freeze",
                spec={"policyName": "freeze", "validationActions": ["Deny"]}))
    eventually(lambda: not kubectl("taint", "node", node, "trial:NoSchedule", "--dry-run=server"), pause=0.5)


def strike_a_fleet(size: int, limit: int) -> None:
    kubernetes.start_api_server()
    kubernetes.act_as_pod()
    apply(*(thing("v1", "Node", f"n{number}") for number in range(size + 300)))  # The rest have no GPU.
    # The last node has a /dev of its own, which the software fault spares, and the only runtime.
    last_node = f"n{size - 1}"
    own_dev = "cp -a /dev /tmp/dev; mount --bind /tmp/dev /dev; exec $0 $@"
    simulator = {"LD_PRELOAD": f"{RIG_BIN}/libamdsim.so", "AMDSIM_FAULT_FILE": str(FAULT_FILE)}
    last = serve(size - 1, "--rocm-path", os.environ["HIP"], "--interval", "5", "--kernel-interval", "5",
                 env=os.environ | simulator, wrapper=["unshare", "--mount", "sh", "-ec", own_dev])
    services = [serve(number, stderr=subprocess.DEVNULL if number else None) for number in range(size - 1)]
    eventually(lambda: conditions()["False"] == size, 30 + 2 * size, pause=2)

    os.rename("/dev/kfd", "/dev/away")
    eventually(lambda: conditions()["False"] == 1 and tally("brake")[""] == 301, 30 + 2 * size, pause=2)
    out = sum(map(is_tainted, nodes()))
    print(f"{size - 1} of {size} nodes struck: {out} taken out, {tally('brake')['held']} held back")
    assert out == conditions()["True"] == tally("brake")["passed"] <= limit
    held = 'held_back{id="device-node-missing"}'
    assert sum(service.metric(held) or 0 for service in services) == size - 1 - out

    # As most real nodes, this one has no list of taints at all.
    subprocess.run(["kubectl", "taint", "node", last_node, "node.kubernetes.io/not-ready-"], check=True)
    threading.Thread(target=send_heartbeats, args=[last_node], daemon=True).start()
    FAULT_FILE.write_text("skip")
    eventually(lambda: is_tainted(kubectl("get", "node", last_node)), 60, pause=1)
    assert sum(map(is_tainted, nodes())) == out + 1
    os.rename("/dev/away", "/dev/kfd")
    eventually(lambda: conditions()["False"] == size - 1, 30 + 2 * size, pause=2)
    assert (sum(map(is_tainted, nodes())), set(tally("fault"))) == (1, {""})

    # With the option turned off its taint goes, though the first try is refused, and another's stays.
    subprocess.run(["kubectl", "taint", "node", last_node, "theirs:NoSchedule"], check=True)
    last.stop()
    freeze_taints(last_node)
    serve(size - 1, marks="--node-condition", stderr=open("/tmp/log", "w"))
    eventually(lambda: "the taints are frozen" in Path("/tmp/log").read_text())
    subprocess.run(["kubectl", "delete", "validatingadmissionpolicybinding", "freeze"], check=True)
    eventually(lambda: not is_tainted(kubectl("get", "node", last_node)), 60, pause=1)
    assert "theirs" in json.dumps(kubectl("get", "node", last_node)["spec"]["taints"])


@pytest.mark.unsanitized
@on_machine(prepare=prepare, timeout=400)
def test_one_cause_takes_out_at_most_three_of_ten_nodes() -> None:
    strike_a_fleet(10, limit=3)


@pytest.mark.release
@on_machine(prepare=prepare, timeout=1500)
def test_one_cause_takes_out_at_most_a_fifth_of_200_nodes() -> None:
    strike_a_fleet(200, limit=40)
