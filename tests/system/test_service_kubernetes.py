"""The Helm chart on a real one-node Kubernetes. ROCm is only in the jobs' image, and the GPUs are simulated."""
import json
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import Any

import pytest

from rig import BUILD, SOURCE, busybox_image, cached, debian_image, hip_runtime, kubernetes
from rig.files import make_node, write
from rig.kubernetes import NODE, apply, is_tainted, kubectl, thing
from rig.paths import RIG_BIN, SEARCH_PATH
from rig.service import CARD, SECOND_CARD, eventually, fetch, on_machine, sysfs

CHART = SOURCE / "deploy/helm/gpuready"
RENDER_NODE = "/dev/dri/renderD128"
FUSE = (10, 229)  # A real device that opens harmlessly, and that no container is allowed by default.
DRA = "resource.k8s.io/v1"
FAULT = Path("/var/faults/fault")
SIMULATOR = [{"name": "LD_PRELOAD", "value": "/rig/libamdsim.so"}, {"name": "AMDSIM_FAULT_FILE", "value": str(FAULT)}]
VALUES: dict[str, Any] = {
    "image": {"repository": "localhost/gpuready", "tag": "1", "pullPolicy": "Never"},
    "hostNetwork": True, "interval": 1, "kernelInterval": 3, "timeout": 8, "readinessProbe": {"periodSeconds": 1},
    "extraEnv": [*SIMULATOR, {"name": "AMDSIM_FAULT_GPU", "value": "0"}],
    "extraVolumes": [{"name": "faults", "hostPath": {"path": str(FAULT.parent)}}],
    "extraVolumeMounts": [{"name": "faults", "mountPath": str(FAULT.parent)}]}


def libraries_of(program: Path) -> list[Path]:
    return [Path(os.path.normpath(path))
            for path in re.findall(r"=> (/\S+)", subprocess.check_output(["ldd", program], text=True))]


def pack(archive: Path, files: dict[str, Path]) -> Path:
    with tarfile.open(archive, "w", dereference=True) as layer:
        for name, file in files.items():
            layer.add(file, name)
    return archive


def prepare() -> dict[str, Any]:
    def pack_rocm(folder: Path) -> None:
        own = [file for file in [hip, *libraries_of(hip)] if file.is_relative_to(hip.parent)]
        pack(folder / "layer.tar", {f"opt/rocm/lib/{file.name}": file for file in own})

    hip = hip_runtime() / "lib/libamdhip64.so.6"
    return {"env": {"PATH": f"{kubernetes.kubernetes_programs()}:{SEARCH_PATH}", "BUSYBOX": str(busybox_image()),
                    "DEBIAN": str(debian_image()),
                    "ROCM": str(cached("layer-rocm", pack_rocm, key=str(hip)) / "layer.tar")}}


def load_images() -> None:
    busybox, debian, rocm = (Path(os.environ[name]) for name in ("BUSYBOX", "DEBIAN", "ROCM"))
    helpers = {f"usr/libexec/gpuready/{file.name}": file for file in RIG_BIN.glob("gpuready-*")}
    product = pack(Path("/tmp/product.tar"), {"usr/bin/gpuready": RIG_BIN / "gpuready", **helpers})
    # Unlike the portable build, this one takes some libraries from the system.
    shared = {f"usr/lib/{file.name}": file for name in ("gpuready", "gpuready-serve", "gpuready-probe")
              for file in libraries_of(RIG_BIN / name)}
    extras = pack(Path("/tmp/extras.tar"), {"rig/libamdsim.so": RIG_BIN / "libamdsim.so", **shared})
    kubernetes.load_image("localhost/pause:1", [busybox], ["sleep", "3600"])
    kubernetes.load_image("localhost/gpuready:1", [debian, extras, product], ["gpuready"])
    kubernetes.load_image("localhost/rocm:1", [debian, rocm, extras], ["bash"])


def install(release: str, **values: Any) -> None:
    subprocess.run(["helm", "install", release, CHART, "--values", "-"], input=json.dumps(VALUES | values), text=True,
                   check=True, stdout=subprocess.DEVNULL)


def condition(thing: Any, kind: str) -> dict[str, str]:
    return next((row for row in (thing or {}).get("status", {}).get("conditions", []) if row["type"] == kind), {})


def pod_of(release: str) -> Any:
    return next(iter(kubectl("get", "pods", f"--selector=app.kubernetes.io/instance={release}")["items"]), None)


def wait_for(reason: str, tainted: bool) -> None:
    def agrees() -> bool:
        node = kubectl("get", "node", NODE)
        return (condition(node, "GPUUnhealthy").get("reason") == reason and is_tainted(node) == tainted
                and condition(pod_of("watch"), "Ready").get("status") == str(reason == "Healthy"))

    eventually(agrees, 120, pause=1)


def open_result(port: int) -> Any:
    status, text = fetch("/v1/report", port)
    return status == 200 and next(node["open"] for node in json.loads(text)["nodes"] if node["path"] == RENDER_NODE)


def see_the_jobs_image_run_without_privileges() -> None:
    def worker_status() -> str:
        return subprocess.run("cd /proc/$(pgrep -n -u 59770 gpuready-worker) && cat status && ls root/dev root/run",
                              shell=True, capture_output=True, text=True).stdout

    status = eventually(lambda: "kfd" in (text := worker_status()) and text)
    assert "CapEff:\t0000000000000000" in status and "NoNewPrivs:\t1" in status
    assert not {"kmsg", "secrets"} & set(status.split())


def claim(name: str) -> None:
    request = {"name": "gpu", "exactly": {"deviceClassName": "gpu"}}
    apply(thing(DRA, "ResourceClaim", name, spec={"devices": {"requests": [request]}}),
          thing("v1", "Pod", name, spec={
              "hostNetwork": True, "resourceClaims": [{"name": "gpu", "resourceClaimName": name}],
              "tolerations": [{"key": "node.kubernetes.io/not-ready"}],  # No controller lifts it here.
              "containers": [{"name": "job", "image": "localhost/pause:1"}]}))


def device_of(name: str) -> Any:
    allocation = kubectl("get", "resourceclaim", name).get("status", {}).get("allocation")
    return allocation and allocation["devices"]["results"][0]["device"]


def see_a_claim_avoid_the_faulty_gpu() -> None:
    """The slice is as AMD's DRA driver writes it. No driver runs, so the pods get no further than their claims."""
    address = "resource.kubernetes.io/pciBusID"
    devices = [{"name": f"gpu-{index}-{128 + index}", "attributes": {address: {"string": card}}}
               for index, card in enumerate((CARD, SECOND_CARD))]
    pool = {"name": NODE, "generation": 1, "resourceSliceCount": 1}
    apply(thing(DRA, "DeviceClass", "gpu", spec={}),
          thing(DRA, "ResourceSlice", "gpus",
                spec={"driver": "gpu.amd.com", "nodeName": NODE, "pool": pool, "devices": devices}))
    FAULT.write_text("hang")
    wait_for("SmokeHang", tainted=False)
    assert [rule["spec"]["deviceSelector"]["device"] for rule in kubectl("get", "devicetaintrules")["items"]] == [
        "gpu-0-128"]
    claim("first")
    assert eventually(lambda: device_of("first"), pause=0.5) == "gpu-1-129"
    claim("second")
    eventually(lambda: condition(kubectl("get", "pod", "second"), "PodScheduled").get("status") == "False", pause=0.5)
    FAULT.unlink()
    assert eventually(lambda: device_of("second"), 120, pause=1) == "gpu-0-128"
    wait_for("Healthy", tainted=False)


def see_the_token_keep_to_its_node() -> None:
    def refusal(*arguments: str, text: str = "") -> str:
        return subprocess.run(["kubectl", f"--token={token}", *arguments], input=text, capture_output=True,
                              text=True).stderr

    account = next(Path("/var/lib/kubelet/pods").glob("*/volumes/*projected/account"))
    token = (account / "token").read_text()
    assert refusal("label", "node", NODE, "gpuready/fault-since=1") == ""
    assert "only its own node" in refusal("taint", "node", "no-gpu", "gpuready/unhealthy=true:NoSchedule")
    sick = json.dumps({"status": {"conditions": [{"type": "GPUUnhealthy", "status": "True"}]}})
    assert "only its own node" in subprocess.check_output(
        ["curl", "--silent", "--cacert", account / "ca.crt", "--oauth2-bearer", token, "--request", "PATCH", "--data",
         sick, "--header", "Content-Type: application/merge-patch+json",
         f"https://{kubernetes.SERVICE_ADDRESS}/api/v1/nodes/no-gpu/status"], text=True)
    assert "only its own labels" in refusal("label", "node", NODE, "secure=yes")
    assert "only its own taint" in refusal("taint", "node", NODE, "other:NoExecute")
    assert "may not cordon" in refusal("cordon", NODE)
    for selector in ({"pool": "no-gpu"}, {}):
        rule = thing("resource.k8s.io/v1alpha3", "DeviceTaintRule", "theirs", spec={
            "deviceSelector": selector, "taint": {"key": "gpuready/unhealthy", "effect": "NoSchedule"}})
        assert "its own node's devices" in refusal("create", "--validate=false", "--filename=-", text=json.dumps(rule))


def gate_verdict(name: str) -> tuple[int, str]:
    """The shipped pod, with the second GPU's nodes mounted where a device plugin would pass them."""
    pod = kubectl("create", "--dry-run=client", f"--filename={SOURCE}/deploy/kubernetes/gate.yaml")
    copy, gate = pod["spec"]["initContainers"]
    paths = {"kfd": "/dev/kfd", "render": "/dev/dri/renderD129", "sys": "/sys", "faults": str(FAULT.parent)}
    copy["image"] = "localhost/gpuready:1"
    gate |= {"image": "localhost/rocm:1", "resources": {}, "env": SIMULATOR}
    gate["volumeMounts"] += [{"name": key, "mountPath": path} for key, path in paths.items()]
    pod["spec"]["volumes"] += [{"name": key, "hostPath": {"path": path}} for key, path in paths.items()]
    pod["spec"] |= {"hostNetwork": True, "nodeName": NODE,
                    "containers": [{"name": "job", "image": "localhost/pause:1"}]}
    gate["command"] += ["--listen", "127.0.0.1:9"]
    apply(pod | {"metadata": {"name": name}})
    ended = eventually(lambda: (kubectl("get", "pod", name)["status"].get("initContainerStatuses") or [{}])[-1]
                       .get("state", {}).get("terminated"), 120, pause=1)
    return ended["exitCode"], ended.get("message", "")


@pytest.mark.unsanitized
@on_machine(prepare=prepare, timeout=900, gpus=[{"model": "rx7900xtx", "count": 2}])
def test_the_chart_takes_out_one_gpu_or_the_node_and_leaves_nothing_behind() -> None:
    os.remove(RENDER_NODE)
    make_node(Path(RENDER_NODE), FUSE, 0o600, 0)
    write(sysfs("drm/renderD128/dev"), "{}:{}".format(*FUSE))
    FAULT.parent.mkdir()
    kubernetes.start_cluster()
    try:
        load_images()
        kubernetes.start_node()
        apply(thing("v1", "Node", "no-gpu"))
        eventually(lambda: kubectl("label", "node", NODE, "feature.node.kubernetes.io/pci-0300_1002.present=true"),
                   pause=1)
        install("watch", nodeCondition=True, taint=True, deviceTaints=True, nodeFeatures={"enabled": True},
                vendors={"amd": {"runtimeImage": "localhost/rocm:1"}, "nvidia": {"runtimeImage": "localhost/cuda:1"}})
        # No plugin here injects the CDI device, which leaves this pod with the default device cgroup.
        install("confined", runtimeImage="localhost/rocm:1", cdiDevices=["amd.com/gpu=all"], port=9771,
                stateHostPath="/var/lib/confined", kernelInterval=3600, interval=30)
        wait_for("Healthy", tainted=False)
        assert len(kubectl("get", "pods")["items"]) == 2
        assert json.loads(fetch("/healthz")[1])["verified"] and not Path("/opt/rocm").exists()
        assert (open_result(9770), eventually(lambda: open_result(9771))) == ("ok", "EPERM")
        assert "count=2" in Path("/etc/kubernetes/node-feature-discovery/features.d/gpuready").read_text()
        assert Path("/var/lib/gpuready/state.json").exists()
        see_the_jobs_image_run_without_privileges()
        see_the_token_keep_to_its_node()
        assert gate_verdict("sound") == (0, "")

        os.rename("/dev/kfd", "/dev/away")
        wait_for("DeviceNodeMissing", tainted=True)  # No DRA driver offers the GPUs yet.
        os.rename("/dev/away", "/dev/kfd")
        wait_for("Healthy", tainted=False)
        see_a_claim_avoid_the_faulty_gpu()

        FAULT.write_text("skip")
        status, message = gate_verdict("faulty")
        assert status == 1 and message.startswith(f"smoke-wrong-result on {SECOND_CARD}")
        wait_for("SmokeWrongResult", tainted=False)
        assert {row["restartCount"] for row in pod_of("watch")["status"]["containerStatuses"]} == {0}
        subprocess.run(["kubectl", "taint", "node", NODE, "gpuready/unhealthy=true:NoSchedule"], check=True)
        subprocess.run(["helm", "uninstall", "watch"], check=True)
        assert "gpuready/" not in json.dumps(kubectl("get", "nodes,devicetaintrules,jobs"))
        assert not condition(kubectl("get", "node", NODE), "GPUUnhealthy")
        assert "watch" not in {item["metadata"]["name"].split("-")[0] for item in kubectl(
            "get", "clusterroles,clusterrolebindings,priorityclasses,validatingadmissionpolicies")["items"]}
    except (AssertionError, subprocess.CalledProcessError):
        print(kubernetes.logs(), file=sys.stderr)
        raise
    finally:
        kubernetes.remove_containers()


def test_the_chart_renders_with_every_option_and_names_a_wrong_one() -> None:
    def template(*settings: str, version: str = "1.34") -> "subprocess.CompletedProcess[str]":
        helm = kubernetes.kubernetes_programs() / "helm"
        return subprocess.run([helm, "template", "x", CHART, "--kube-version", version, "--set", ",".join(settings)],
                              capture_output=True, text=True)

    everything = template("runtimeImage=r", "tlsSecret=a", "tokenSecret=b", "podMonitor=true", "prometheusRule=true",
                          "dashboard=true", "expectGpus=0", "taint=true", "ignore={gpu-slow}", "amdHealthSocket=true",
                          "failOn={fabric-degraded}", "runtimeClassName=nvidia")
    assert set(re.findall(r"^kind: (\w+)", everything.stdout, re.MULTILINE)) == {
        "DaemonSet", "PodMonitor", "PrometheusRule", "ConfigMap", "ServiceAccount", "ClusterRole", "ClusterRoleBinding",
        "PriorityClass", "NetworkPolicy", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "Job"}
    for flag in ("--expect-gpus=0", "--require-kernel", "--tls-key=", "--token-file=", "--ignore=gpu-slow",
                 "--fail-on=fabric-degraded", "--amd-health-socket", "--brake-percent=20"):
        assert flag in everything.stdout
    assert "nodeAffinity" not in template("runtimeImage=r", "nodeSelector.gpu=yes").stdout
    assert "set runtimeImage" in template("port=1").stderr
    assert "restrictToken" in template("runtimeImage=r", "taint=true", version="1.29").stderr
    for slip in ("intervall=5", "image.tagg=1", "brake.percent=120", "vendors.amd.runtimeImag=a", "vendors.ati.x=1",
                 "resources.request.cpu=1", "nodeFeatures.enable=true"):
        assert "schema" in template("runtimeImage=r", slip).stderr, slip


def test_the_chart_and_the_gate_name_this_versions_image() -> None:
    """A node would otherwise go on with the older image that it has, which lacks the chart's flags."""
    version = subprocess.check_output([BUILD / "gpuready", "--version"], text=True).split()[-1]
    assert f"appVersion: {version}\n" in (CHART / "Chart.yaml").read_text()
    assert f"image: gpuready:{version}\n" in (SOURCE / "deploy/kubernetes/gate.yaml").read_text()
