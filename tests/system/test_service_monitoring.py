"""The metrics, alert rules and dashboard in a real Prometheus, and the status page in Chromium."""
import json
import os
import re
import shutil
import subprocess
import urllib.parse
from html.parser import HTMLParser
from typing import Any

from rig import SOURCE, require_programs
from rig.files import write
from rig.service import CARD, PORT, RADEON_WITH_HIP, SECOND_CARD, Service, eventually, fetch, log, on_machine, sysfs

FILES = SOURCE / "deploy/helm/gpuready/files"
HOSTILE = "</h3><script>document.title='owned'</script><img src=//127.0.0.1:9770/x> \"a\\b\" &lt;"
SENSORS = {"product_name": HOSTILE, "ras/umc_err_count": "ue: 0\nce: 3", "hwmon/hwmon1/power1_average": 35_000_000}
HELD_BACK = {"state_format": 1, "held_back": {"gpu-hang": {"until": 1 << 40, "revision": 1}}}
MACHINE = RADEON_WITH_HIP | {"gpus": [{"model": "rx7900xtx", "device": 0x7FFF, "sysfs": SENSORS}]}


def needs_monitors() -> dict[str, Any]:
    require_programs("prometheus", "promtool", "chromium")
    return {}


def query(expression: str) -> Any:
    status, text = fetch("/api/v1/query?" + urllib.parse.urlencode({"query": expression}), 9090)
    assert status in (200, 503)
    return json.loads(text)["data"]["result"] if status == 200 else []


def start_prometheus() -> None:
    # The rules as shipped, but with no wait before they fire.
    write("/tmp/alerts.yaml", re.sub(r"for: \w+", "for: 0s", (FILES / "alerts.yaml").read_text()))
    write("/tmp/targets.json", json.dumps([{"targets": [f"127.0.0.1:{PORT}"]}]))
    write("/tmp/prometheus.yaml", json.dumps({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"}, "rule_files": ["/tmp/alerts.yaml"],
        "scrape_configs": [{"job_name": "gpuready", "file_sd_configs": [{"files": ["/tmp/targets.json"]}]}]}))
    subprocess.Popen(["prometheus", "--config.file=/tmp/prometheus.yaml", "--storage.tsdb.path=/tmp/data",
                      "--web.listen-address=127.0.0.1:9090", "--log.level=error"])


def firing() -> set[str]:
    return {alert["metric"]["alertname"] for alert in query('ALERTS{alertstate="firing"}')}


@on_machine(MACHINE, needs_monitors)
def test_prometheus_scrapes_it_and_alerts_fire() -> None:
    start_prometheus()
    service = Service("--interval", "0.5")
    service.until("healthy", verified=True)
    subprocess.run(["promtool", "check", "metrics"], input=service.get("/metrics")[1], text=True, check=True)
    eventually(lambda: query("gpuready_verified == 1"), pause=0.3)
    assert query("gpuready_gpu_info")[0]["metric"]["name"] == HOSTILE
    eventually(lambda: firing() == set(), pause=0.3)

    write(sysfs("hwmon/hwmon1/temp1_input"), 97000)
    write(sysfs("current_link_width"), 1)
    log(f"amdgpu {CARD}: amdgpu: GPU reset(1) failed")
    eventually(lambda: firing() == {"GPUUnhealthy", "GPUNearTemperatureLimit", "GPUWarning"}, pause=0.3)
    assert query('ALERTS{alertname="GPUUnhealthy"}')[0]["metric"]["id"] == "gpu-reset-failed"
    for panel in json.loads((FILES / "dashboard.json").read_text())["panels"]:
        for target in panel["targets"]:
            assert query(target["expr"].replace("$instance", ".*").replace("$__range", "1m")), panel["title"]
    for name in set(re.findall(r"gpuready_\w+", (FILES / "alerts.yaml").read_text())) - {"gpuready_held_back"}:
        assert query(name)
    os.remove("/dev/kmsg")
    eventually(lambda: "GPUUnexamined" in firing(), pause=0.3)
    service.stop()
    eventually(lambda: {"GPUMonitorDown", "GPUMonitorsAbsent"} <= firing(), pause=0.3)


@on_machine(prepare=needs_monitors, gpus=[{"model": "mi300x-cpx", "count": 2}],
            files={"/var/lib/gpuready/state.json": json.dumps(HELD_BACK)})
def test_alerts_and_the_page_go_by_card() -> None:
    start_prometheus()
    service = Service("--interval", "0.5")
    log(f"amdgpu {SECOND_CARD}: amdgpu: GPU reset(1) failed")
    eventually(lambda: firing() == {"GPUUnhealthy", "GPUBrakeEngaged"}, pause=0.3)
    assert [alert["metric"]["card"] for alert in query('ALERTS{alertname="GPUUnhealthy"}')] == [SECOND_CARD]
    page = service.get("/")[1]
    assert f"<h1>Unhealthy: {SECOND_CARD}</h1>" in page
    assert re.findall(r'<article class="gpu (\w+)"', page) == ["bad", "good"]
    sysfs("", CARD).unlink()
    for node in range(1, 9):
        shutil.rmtree(f"/sys/class/kfd/kfd/topology/nodes/{node}")
    eventually(lambda: "GPUsFewer" in firing(), pause=0.3)
    # As when a pod is deleted: the target itself is gone.
    write("/tmp/targets.json", "[]")
    eventually(lambda: "GPUMonitorDown" in firing() and not query("up"), pause=0.3)


class Page(HTMLParser):
    """The document as Chromium has built it, after any script in it has run."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: list[tuple[str, str]] = []
        self.tags: list[str] = []
        self.links: list[str] = []
        self.feed(subprocess.run(
            ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
             "--disable-background-networking", "--disable-component-update", "--user-data-dir=/tmp/chromium",
             *(["--no-sandbox"] if os.geteuid() == 0 else []), "--dump-dom", f"http://127.0.0.1:{PORT}/"],
            env={"PATH": os.environ["PATH"], "HOME": "/tmp"}, capture_output=True, text=True, check=True).stdout)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append(tag)
        self.links += [value or "" for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data: str) -> None:
        self.texts.append((self.tags[-1] if self.tags else "", data))


@on_machine(MACHINE, needs_monitors)
def test_chromium_shows_the_page_and_a_hostile_name_stays_text() -> None:
    service = Service()
    service.until("healthy", verified=True)
    healthy = Page()
    assert {("h1", "Healthy"), ("h3", HOSTILE), ("title", "Healthy · gpuready")} <= set(healthy.texts)

    log(f"amdgpu {CARD}: amdgpu: GPU reset(1) failed <script>alert(1)</script>")
    service.until("unhealthy")
    broken = Page()
    assert {("h1", f"Unhealthy: {CARD}"), ("h3", HOSTILE), ("code", "gpu-reset-failed")} <= set(broken.texts)
    assert ("h2", "Recent history") in broken.texts
    assert any("<script>alert(1)" in text for _, text in broken.texts)
    for page in (healthy, broken):
        assert not {"script", "img", "iframe"} & set(page.tags)
        assert not [link for link in page.links if "//" in link]
