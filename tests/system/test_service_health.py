"""When the service calls a GPU unhealthy, and when it runs the kernel. HIP is real, on the simulated GPU."""
import json
import os
import signal
import time
from pathlib import Path
from typing import Any

import pytest

from rig import hip_runtime
from rig.files import write
from rig.paths import RIG_BIN
from rig.service import (CARD, FAULT_FILE, RADEON_WITH_HIP, SECOND_CARD, Service, eventually, gpuready, log, on_machine,
                         sysfs)

HANG = f"amdgpu {CARD}: amdgpu: ring comp_1.0.0 timeout, signaled seq=10, emitted seq=12"
TWO_GPUS = [{"model": "rx7900xtx", "count": 2}]
DEFERRED = f'gpu_kernel_deferred{{gpu="{CARD}"}}'


@on_machine(RADEON_WITH_HIP)
def test_a_node_that_vanishes_is_seen_without_waiting_for_the_interval() -> None:
    service = Service("--interval", "3600")
    service.until("healthy", verdict="ready", verified=True)
    os.rename("/dev/kfd", "/dev/away")
    service.until("unhealthy", ids=["device-node-missing"])
    assert service.get("/livez")[0] == 200
    os.rename("/dev/away", "/dev/kfd")
    service.until("healthy", verified=True)
    story = [(event["kind"], event["id"]) for event in service.json("/v1/events")["events"]]
    assert story.index(("raised", "device-node-missing")) < story.index(("resolved", "device-node-missing"))
    assert service.json("/v1/report")["verdict"] == "ready"
    eventually(lambda: not service.children())


@on_machine(RADEON_WITH_HIP, gpus=TWO_GPUS, env={"AMDSIM_FAULT_FILE": str(FAULT_FILE), "AMDSIM_FAULT_GPU": "1"})
def test_a_wrong_result_marks_only_its_gpu_until_it_is_cleared() -> None:
    FAULT_FILE.write_text("skip")
    service = Service("--interval", "0.5")
    service.until("unhealthy", ids=["smoke-wrong-result"], gpus=[SECOND_CARD])
    selectors = {"0": 200, CARD: 200, "1": 503, "0-1": 503, "all": 503, "renderD129": 503, "/dev/dri/renderD128": 200,
                 SECOND_CARD.replace(":", "%3A"): 503, "2": 404, "0,nonsense": 404}
    assert {selector: service.get(f"/healthz/{selector}")[0] for selector in selectors} == selectors
    FAULT_FILE.unlink()
    service.until("unhealthy", ids=["smoke-wrong-result"], verified=True)
    assert gpuready("clear", "1").stdout == f"Cleared smoke-wrong-result on {SECOND_CARD}.\n"
    service.until("healthy", verified=True)


@on_machine(RADEON_WITH_HIP, gpus=TWO_GPUS)
def test_a_card_that_is_rescanned_is_healthy_once_a_kernel_passes() -> None:
    parts = [sysfs("", SECOND_CARD), Path("/sys/class/kfd/kfd/topology/nodes/2")]
    service = Service("--interval", "0.5")
    service.until("healthy", verified=True)
    for number, part in enumerate(parts):
        part.rename(f"/sys/away-{number}")
    service.until("unhealthy", ids=["gpu-lost"])
    FAULT_FILE.write_text("crash")
    for number, part in enumerate(parts):
        Path(f"/sys/away-{number}").rename(part)
    service.let_pass(2, "kernel_runs_total")
    assert "gpu-lost" in service.json("/healthz")["ids"]
    FAULT_FILE.unlink()
    service.until("healthy", verified=True)


@on_machine()
def test_brief_checks_see_sensors_at_once_and_leave_software_to_a_whole_one() -> None:
    brief = Service("--interval", "0.2", "--full-interval", "3600", "--state-dir", "/tmp/brief")
    timely = Service("--interval", "0.2", "--full-interval", "2", "--listen", "127.0.0.1:9771", "--state-dir",
                     "/tmp/timely", port=9771)
    brief.until("healthy")  # The first kernel's end brings a whole check.
    brief.let_pass(8)
    write("/etc/OpenCL/vendors/old.icd", "libgone.so")
    timely.until("healthy", warnings=["icd-library-missing"])
    write(sysfs("ras/umc_err_count"), "ue: 0\nce: 7")
    eventually(lambda: brief.metric(f'ecc_correctable_errors_total{{card="{CARD}"}}') == 7)
    assert brief.json("/healthz")["warnings"] == []
    write(sysfs("ras/umc_err_count"), "ue: 1\nce: 7")
    brief.until("unhealthy", ids=["ecc-uncorrectable"], warnings=["icd-library-missing"])


@on_machine(RADEON_WITH_HIP)
def test_sigterm_ends_it_and_its_stuck_worker() -> None:
    FAULT_FILE.write_text("hang")
    service = Service()
    eventually(lambda: service.metric("checks_total"))
    time.sleep(0.5)
    workers = eventually(service.children)
    service.until("starting")
    service.stop()
    eventually(lambda: not any(Path("/proc", pid).exists() for pid in workers))


@on_machine(RADEON_WITH_HIP)
def test_a_logged_hang_ends_when_a_later_kernel_passes() -> None:
    service = Service("--interval", "1")
    service.until("healthy", verified=True)
    FAULT_FILE.write_text("crash")
    log(HANG)
    service.until("unhealthy", verified=False)
    service.let_pass(1, "kernel_runs_total")
    assert "gpu-hang" in service.json("/healthz")["ids"]
    FAULT_FILE.unlink()
    service.until("healthy", verified=True)
    service.stop()
    Service().until("healthy", verified=True)


@on_machine()
def test_a_logged_hang_ends_with_a_reset_and_an_applications_fault_is_none() -> None:
    service = Service("--interval", "3600")
    service.until("healthy", verdict="unverified")
    log(f"amdgpu {CARD}: amdgpu: [gfxhub0] no-retry page fault (src_id:0 ring:24 vmid:8 pasid:32770)")
    eventually(lambda: "page fault" in service.get("/v1/events")[1])
    assert service.get("/healthz")[0] == 200
    log(HANG, f"amdgpu {CARD}: amdgpu: GPU reset begin!")
    service.until("unhealthy", ids=["gpu-hang"])
    log(f"amdgpu {CARD}: amdgpu: GPU reset(1) succeeded!")
    service.until("healthy")


@on_machine(RADEON_WITH_HIP)
def test_the_kernel_waits_while_a_job_holds_the_gpu() -> None:
    sysfs("mem_info_vram_used").write_text(sysfs("mem_info_vram_total").read_text())
    service = Service("--interval", "0.2", "--require-kernel")
    service.let_pass(3)
    service.until("unverified", drain=False)
    assert (service.metric("kernel_runs_total"), service.metric(DEFERRED)) == (0, 1)
    write(sysfs("mem_info_vram_used"), 0)
    service.until("healthy", verified=True)
    service.stop()
    # The pass of this boot still counts after a restart.
    write(sysfs("mem_info_vram_used"), sysfs("mem_info_vram_total").read_text())
    Service("--require-kernel").until("healthy", verified=False)


@on_machine(RADEON_WITH_HIP)
def test_a_gpu_that_turns_out_to_be_full_is_not_broken() -> None:
    FAULT_FILE.write_text("oom")
    service = Service("--interval", "0.5")
    service.until("healthy", verified=False)
    assert service.metric(DEFERRED) == 1
    FAULT_FILE.unlink()
    service.until("healthy", verified=True)


@on_machine()
def test_a_job_does_not_hide_that_no_kernel_can_run() -> None:
    sysfs("mem_info_vram_used").write_text(sysfs("mem_info_vram_total").read_text())
    Service("--require-kernel").until("unverified")


@on_machine(gpus=TWO_GPUS)
def test_a_read_that_is_stuck_in_the_driver_makes_its_gpu_stale() -> None:
    service = Service("--interval", "0.2", "--timeout", "2")
    service.until("healthy")
    sensor = sysfs("gpu_busy_percent")
    sensor.unlink()
    os.mkfifo(sensor)
    assert CARD in service.until("stale", drain=True)["summary"]
    service.until("stale", "/healthz/0")
    service.until("healthy", "/healthz/1")
    assert service.get("/livez")[0] == 200
    sensor.unlink()
    service.until("healthy")


@on_machine()
def test_it_goes_on_after_a_pause_and_holds_no_gpu_node() -> None:
    service = Service("--interval", "0.05")
    service.process.send_signal(signal.SIGSTOP)
    time.sleep(0.2)
    held = [os.readlink(link) for link in Path(f"/proc/{service.process.pid}/fd").iterdir()]
    assert not [path for path in held if path.startswith(("/dev/kfd", "/dev/dri"))]
    service.process.send_signal(signal.SIGCONT)
    service.let_pass(2)
    service.until("healthy")


@on_machine(gpus=[])
def test_a_node_with_no_gpu_is_healthy_only_if_none_is_expected() -> None:
    service = Service()
    service.until("unhealthy", ids=["gpu-not-found"])
    service.stop()
    Service("--expect-gpus", "0", "--require-kernel").until("healthy")


@on_machine(RADEON_WITH_HIP, files={"/etc/OpenCL/vendors/old.icd": "libgone.so"})
def test_a_stale_icd_counts_only_where_opencl_is_required() -> None:
    service = Service()
    service.until("healthy", warnings=["icd-library-missing"])
    service.until("unhealthy", "/healthz?require-runtime=opencl", ids=["icd-library-missing"])


@on_machine(groups={"render": 993})
def test_labels_for_node_feature_discovery_follow_the_health() -> None:
    def labels() -> dict[str, str]:
        lines = Path("/tmp/labels").read_text().splitlines() if Path("/tmp/labels").exists() else []
        return dict(line.removeprefix("feature.node.kubernetes.io/gpuready.").split("=") for line in lines[1:])

    Service("--labels-file", "/tmp/labels")
    first = eventually(labels)
    assert first | {"render-gid": "993", "target": "gfx1100", "count": "1", "healthy": "true"} == first
    os.remove("/dev/kfd")
    eventually(lambda: labels()["healthy"] == "false")


def image_with_hip() -> dict[str, Any]:
    """Podman's own defaults put HIP and the simulator into each container, and nowhere on the host."""
    hip = hip_runtime()
    volumes = [f"{hip}:/opt/rocm:ro", f"{RIG_BIN}:/rig:ro", "/sys:/sys:ro", "/tmp:/faults:ro"]
    variables = ["LD_PRELOAD=/rig/libamdsim.so", f"AMDSIM_FAULT_FILE=/faults/{FAULT_FILE.name}"]
    return {"setup": f"sed -i '1a volumes = {json.dumps(volumes)}\\nenv = {json.dumps(variables)}' "
                     "/etc/containers/containers.conf"}


@pytest.mark.unsanitized
@on_machine(prepare=image_with_hip, engine="podman", images=["debian"])
def test_on_a_bare_host_the_kernel_runs_in_an_image() -> None:
    FAULT_FILE.write_text("crash")
    service = Service("--image", "localhost/debian", "--interval", "2", "--require-runtime", "hip")
    service.until("unhealthy", ids=["smoke-crash"])
    FAULT_FILE.unlink()
    service.until("healthy", verdict="ready", warnings=[])
    assert "runtime-missing" not in service.get("/v1/events")[1]
    service.stop()

    service = Service("--image", "localhost/plain", "--require-kernel")
    service.until("unverified")
    assert any("localhost/plain" in gap["why"] for gap in service.json("/v1/report")["unchecked"])
