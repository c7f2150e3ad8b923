"""A real one-node Kubernetes on a described machine, with images that are made on the spot."""
import hashlib
import http.client
import json
import os
import ssl
import subprocess
import tarfile
from pathlib import Path
from typing import Any

from rig.cache import conda_env
from rig.files import write
from rig.needs import require_programs
from rig.root import bind, mount_new
from rig.service import eventually

NODE = "gpu-node"
_FOLDER = Path("/run/kubernetes")
_CERTIFICATE, _KEY, _KUBECONFIG = _FOLDER / "tls.crt", _FOLDER / "tls.key", _FOLDER / "kubeconfig"
_DEVICE_TAINTS = "--feature-gates=DRADeviceTaints=true"
_NODE_ADDRESS = "192.0.2.1"
SERVICE_ADDRESS = "10.0.0.1"  # With no kube-proxy, the API server itself listens where pods look for it.
_CONTAINERD_SETTINGS = """\
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/pause:1"
restrict_oom_score_adj = true
disable_hugetlb_controller = true
disable_apparmor = true
cni.bin_dir = "/usr/lib/cni"
"""
_KUBELET_SETTINGS = {
    "kind": "KubeletConfiguration", "apiVersion": "kubelet.config.k8s.io/v1beta1", "cgroupDriver": "cgroupfs",
    "cgroupsPerQOS": False, "enforceNodeAllocatable": [], "oomScoreAdj": 0, "makeIPTablesUtilChains": False,
    "failSwapOn": False, "localStorageCapacityIsolation": False, "evictionHard": {"memory.available": "1Mi"},
    "resolvConf": "", "nodeStatusUpdateFrequency": "1s", "imageGCHighThresholdPercent": 100}


def kubernetes_programs() -> Path:
    """Outside the machine: fetches the programs, and returns their folder."""
    require_programs("containerd", "ctr", "runc", "openssl", "ip")
    return conda_env("kubernetes", "kubernetes-server=1.34", "kubernetes-node=1.34", "kubernetes-client=1.34", "etcd",
                     "kubernetes-helm") / "bin"


def kubectl(*arguments: str) -> Any:
    """The object that a command prints, or None if it fails."""
    ran = subprocess.run(["kubectl", *arguments, "--output=json"], capture_output=True)
    return json.loads(ran.stdout) if ran.returncode == 0 else None


def apply(*things: dict[str, Any]) -> None:
    subprocess.run(["kubectl", "apply", "--filename=-"], check=True, text=True, stdout=subprocess.DEVNULL,
                   input=json.dumps({"apiVersion": "v1", "kind": "List", "items": things}))


def connect() -> tuple[http.client.HTTPSConnection, dict[str, str]]:
    """For calls too frequent for kubectl: a connection, and the administrator's header."""
    context = ssl.create_default_context(cafile=_CERTIFICATE)
    return http.client.HTTPSConnection(SERVICE_ADDRESS, context=context), {"Authorization": f"Bearer {_token()}"}


def thing(version: str, kind: str, name: str, **members: Any) -> dict[str, Any]:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, **members}


def is_tainted(node: Any) -> bool:
    return any(taint["key"] == "gpuready/unhealthy" for taint in node["spec"].get("taints", []))


def start_api_server() -> None:
    _prepare_machine()
    _write_credentials()
    _start("etcd", "--data-dir", _FOLDER / "etcd", "--unsafe-no-fsync")
    _start("kube-apiserver", "--etcd-servers=http://127.0.0.1:2379", "--secure-port=443", "--allow-privileged",
           f"--advertise-address={_NODE_ADDRESS}", f"--service-cluster-ip-range={SERVICE_ADDRESS}/24",
           f"--tls-cert-file={_CERTIFICATE}", f"--tls-private-key-file={_KEY}", "--authorization-mode=RBAC",
           f"--token-auth-file={_FOLDER}/tokens", "--service-account-issuer=https://kubernetes.default.svc",
           f"--service-account-key-file={_CERTIFICATE}", f"--service-account-signing-key-file={_KEY}",
           _DEVICE_TAINTS, "--runtime-config=resource.k8s.io/v1alpha3=true")
    eventually(lambda: kubectl("get", "service", "kubernetes"), 180, pause=1)


def act_as_pod() -> None:
    """Gives this machine's processes what a pod has for the API server, with the administrator's token."""
    account = Path("/var/run/secrets/kubernetes.io/serviceaccount")
    write(account / "token", _token())
    write(account / "ca.crt", _CERTIFICATE.read_text())
    os.environ["KUBERNETES_SERVICE_HOST"] = SERVICE_ADDRESS


def start_cluster() -> None:
    start_api_server()
    _start("containerd")
    common = (f"--kubeconfig={_KUBECONFIG}", "--leader-elect=false", "--secure-port=0", _DEVICE_TAINTS)
    _start("kube-controller-manager", *common, f"--root-ca-file={_CERTIFICATE}",
           "--controllers=daemonset,serviceaccount,root-ca-cert-publisher,job,garbagecollector")
    _start("kube-scheduler", *common)
    eventually(lambda: subprocess.run(["ctr", "version"], capture_output=True).returncode == 0)


def start_node() -> None:
    write(_FOLDER / "kubelet.json", json.dumps(_KUBELET_SETTINGS))
    _start("kubelet", f"--config={_FOLDER}/kubelet.json", f"--kubeconfig={_KUBECONFIG}",
           f"--hostname-override={NODE}", f"--node-ip={_NODE_ADDRESS}")


def remove_containers() -> None:
    """Their cgroups are the real machine's, and would outlive this one."""
    subprocess.run("kill -KILL $(cat kubelet.pid); for task in $(ctr -n k8s.io task ls -q); do "
                   "ctr -n k8s.io task rm -f $task; done", shell=True, cwd=_FOLDER, capture_output=True)


def load_image(name: str, layers: list[Path], command: list[str]) -> None:
    digests = [hashlib.file_digest(layer.open("rb"), "sha256").hexdigest() for layer in layers]
    settings = {"architecture": "amd64", "os": "linux", "config": {"Cmd": command, "Env": ["PATH=/usr/bin:/bin"]},
                "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}" for digest in digests]}}
    write(_FOLDER / "config.json", json.dumps(settings))
    write(_FOLDER / "manifest.json", json.dumps([{"Config": "config.json", "RepoTags": [name], "Layers": digests}]))
    with subprocess.Popen(["ctr", "-n", "k8s.io", "images", "import", "--no-unpack", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL) as importer:
        with tarfile.open(fileobj=importer.stdin, mode="w|", bufsize=1 << 20) as archive:
            for file in ("config.json", "manifest.json"):
                archive.add(_FOLDER / file, file)
            for layer, digest in zip(layers, digests):
                archive.add(layer, digest)
    assert importer.returncode == 0


def logs() -> str:
    files = [*_FOLDER.glob("*.log"), *Path("/var/log/pods").glob("*/*/*.log")]
    return "".join(f"--- {file}\n{file.read_text(errors='replace')[-500:]}\n" for file in files)


def _token() -> str:
    return (_FOLDER / "tokens").read_text().split(",")[0]


def _start(program: str, *arguments: str | Path) -> None:
    with (_FOLDER / f"{program}.log").open("w") as log:
        write(_FOLDER / f"{program}.pid", subprocess.Popen([program, *arguments], stdout=log, stderr=log).pid)


def _prepare_machine() -> None:
    for folder in (str(_FOLDER), "/var/lib/kubelet", "/var/lib/containerd"):
        mount_new("tmpfs", Path(folder))
    for folder in ("/sys/block", "/sys/class/net"):
        os.makedirs(folder, exist_ok=True)
    # The kubelet would otherwise change these on the real machine.
    for name, value in {"kernel/panic": 10, "kernel/panic_on_oops": 1, "vm/overcommit_memory": 1, "vm/panic_on_oom": 0,
                        "kernel/keys/root_maxkeys": 1000000, "kernel/keys/root_maxbytes": 25000000}.items():
        write(_FOLDER / name, value)
        bind(_FOLDER / name, Path("/proc/sys", name))
    subprocess.run(["ip", "-batch", "-"], check=True, text=True, input=f"""
        link add node type veth peer name peer
        address add {_NODE_ADDRESS}/24 dev node
        address add {SERVICE_ADDRESS}/32 dev lo
        link set node up""")
    write("/etc/containerd/config.toml", _CONTAINERD_SETTINGS)
    write("/etc/cni/net.d/loopback.conflist",
          json.dumps({"cniVersion": "0.3.1", "name": "loopback", "plugins": [{"type": "loopback"}]}))


def _write_credentials() -> None:
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=kubernetes", "-addext",
                    f"subjectAltName=IP:{SERVICE_ADDRESS}", "-out", _CERTIFICATE, "-keyout", _KEY],
                   check=True, capture_output=True)
    token = os.urandom(16).hex()
    write(_FOLDER / "tokens", f"{token},admin,admin,system:masters")
    cluster = {"server": f"https://{SERVICE_ADDRESS}", "certificate-authority": str(_CERTIFICATE)}
    write(_KUBECONFIG, json.dumps({
        "apiVersion": "v1", "kind": "Config", "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}], "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}]}))
    _KUBECONFIG.chmod(0o600)
    os.environ["KUBECONFIG"] = str(_KUBECONFIG)
