"""`fix` and the commands that it prints, on generated files, judged by the programs that read those files."""
import json
import os
import random
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rig import debian_files, require_programs
from rig.files import write
from rig.service import gpuready, on_machine

ROUNDS = 40
WATCHED = ["/etc/udev/rules.d", "/etc/profile.d", "/etc/modprobe.d", "/etc/systemd/system", "/etc/group"]


def needs_readers() -> dict[str, Any]:
    require_programs("modprobe", "systemd-analyze", "dash")
    return {"env": {"UDEVADM": str(next(debian_files("udev").glob("**/bin/udevadm")))}}


def said(*command: str, **variables: str) -> str:
    ran = subprocess.run(command, env=os.environ | variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                         text=True, errors="replace")
    return f"{ran.stdout}status {ran.returncode}"


def files() -> str:
    return said("sh", "-c", 'find "$@" -printf "%p %m\\n" -type f -exec md5sum {} + | sort', "sh", *WATCHED)


def mixed(chance: random.Random, culprits: list[str], others: list[str]) -> str:
    statements = [chance.choice(culprits), *chance.choices(others, k=chance.randrange(5))]
    chance.shuffle(statements)
    return "\n".join(statements) + chance.choice(["\n", "\n\n", ""])


def check_repairs(generate: Callable[[random.Random], object], rest: Callable[[], object], mended: Callable[[], bool],
                  *flags: str, **variables: str) -> None:
    """`rest` is what the real reader makes of all but the GPU, with its complaints."""
    outcomes = set()
    options: dict[str, Any] = dict(env=os.environ | variables)
    for seed in range(ROUNDS):
        text = generate(random.Random(seed))
        before, rest_before = files(), rest()
        findings = json.loads(gpuready("doctor", "--quick", "--json", *flags, **options).stdout)["findings"]
        last_line = gpuready("fix", "--quick", "--yes", *flags, **options).stdout.splitlines()[-1]
        assert (rest_after := rest()) == rest_before, f"{text}\n{rest_before}\n{rest_after}"
        outcomes.add(works := mended())
        assert works or re.match("Not ready|Applied, but not finished.*(edit|take) ", last_line), text
        gpuready("fix", "--undo", "--yes", check=True)
        assert files() == before, text
        for command in (fix["command"] for finding in findings for fix in finding["fix"]):
            if "sed" in command:
                subprocess.run(command[command.index("sed"):], check=True)
                assert files() != before and rest() == rest_before, text
    assert outcomes == {True, False}, "the files should include some that can be mended, and some that cannot"


def udev_gives(device: str) -> list[str]:
    lines = said(os.environ["UDEVADM"], "test", f"/sys/devices/virtual/{device}",
                 SYSTEMD_DEVICE_VERIFY_SYSFS="0").splitlines()
    assert lines[-1] == "status 0", lines
    return [re.sub(r"\S+\.rules:\d+ ", "", line) for line in lines if re.search(r"rules\.d/\S+:\d+ ", line)]


@on_machine(prepare=needs_readers, setup="mkdir -p /etc/udev/rules.d")
def test_udev_rules() -> None:
    devices = ["mem/null", "tty/ttyS9", "misc/kvm"]
    for device in [*devices, "kfd/kfd"]:
        subsystem, name = device.split("/")
        folder = Path("/sys/devices/virtual", device)
        write(folder / "uevent", f"MAJOR=1\nMINOR=200\nDEVNAME=test-{name}")
        Path("/sys/class", subsystem).mkdir(exist_ok=True)
        if not (folder / "subsystem").is_symlink():
            (folder / "subsystem").symlink_to(f"/sys/class/{subsystem}")

    def generate(chance: random.Random) -> str:
        text = mixed(chance, [
            'KERNEL=="kfd", MODE="0600"', 'SUBSYSTEM=="kfd", \\\n\tGROUP="root", \\\n  MODE="0600"',
            'KERNEL=="kfd", GROUP:="root"', 'KERNEL=="kfd|kvm", MODE="0600"', 'KERNEL=="k*", \\\n MODE="0600"',
            'KERNEL=="kfd", \\\n# why\n MODE="0600"', 'KERNEL=="kfd", MODE="0600", GOTO="end"\nLABEL="end"'], [
            'KERNEL=="null", MODE="0666"', 'SUBSYSTEM=="tty", \\\n  MODE="0600"', '# KERNEL=="kfd", MODE="0600" \\',
            'KERNEL=="kvm", \\\n\tGROUP="root", \\\n  MODE="0600"', "", "# café"])
        Path("/etc/udev/rules.d/99-site.rules").write_text(text + "\n", newline=chance.choice(["\n", "\r\n"]))
        os.chown("/dev/kfd", 0, 0)
        os.chmod("/dev/kfd", 0o600)
        return text

    def mended() -> bool:
        return [line.split(": ")[-1] for line in udev_gives("kfd/kfd")] == ["GROUP 109", "MODE 0660"]

    check_repairs(generate, lambda: [udev_gives(device) for device in devices], mended, "--for", "tester")


@on_machine(prepare=needs_readers)
def test_shell_profiles() -> None:
    path = "/etc/profile.d/site.sh"
    line = "export HIP_VISIBLE_DEVICES=7"

    def generate(chance: random.Random) -> str:
        text = mixed(chance, [
            line, line, "  HIP_VISIBLE_DEVICES='7'\nexport HIP_VISIBLE_DEVICES", f"if true; then\n  {line}\nfi",
            f"true &&\n{line}", f"{line} EDITOR=vi", f"{line}; B=2", f"set_up() {{\n{line}\n}}\nset_up",
            f"{line}\nexport COPY=$HIP_VISIBLE_DEVICES", f"case a in\na)\n{line}\n;;\nesac"], [
            "export A=1", f"cat <<EOF\n{line}\nEOF", f"export NOTE='\n{line}\n'", f"echo one \\\n{line}", "# it's fine",
            "for x in 1 2; do\n  echo $x\ndone", "false ||\n  echo other", "[ -d /opt ] && export C=3"])
        Path(path).write_text(text)
        return text

    def after_login(shell: str, then: str) -> str:
        return said(shell, "-n", path) + said("env", "-i", shell, "-c", f". {path}; {then}")

    check_repairs(generate, lambda: [after_login(shell, "unset HIP_VISIBLE_DEVICES; export -p") for shell in
                                     ("dash", "bash")],
                  lambda: "mask=7" not in after_login("dash", "echo mask=$HIP_VISIBLE_DEVICES"),
                  HIP_VISIBLE_DEVICES="7")


@on_machine(prepare=needs_readers, gpus=[{"model": "rx6900xt", "driver": ""}], setup="mkdir -p /etc/modprobe.d")
def test_modprobe_files() -> None:
    blockers = r"^blacklist amdgpu$|^install amdgpu /bin/false$|modeset=0"

    def generate(chance: random.Random) -> str:
        text = mixed(chance, [
            "blacklist amdgpu", "blacklist \\\n  amdgpu", "install amdgpu /bin/false", "options amdgpu modeset=0",
            "options amdgpu dc=1 modeset=0", "options amdgpu modeset=0 \\\n ppfeaturemask=0xffff",
            "install amdgpu /bin/false; logger kept"], [
            "blacklist pcspkr", "options snd \\\n  index=1", "options amdgpu gpu_recovery=1", "blacklist \\\n  floppy",
            "# retired \\\nblacklist amdgpu", "softdep amdgpu pre: drm", ""])
        Path("/etc/modprobe.d/site.conf").write_text(text + "\n")
        return text

    def settings() -> list[str]:
        return [line.strip() for line in said("modprobe", "-c").splitlines()]

    def rest() -> list[str]:
        left = (re.sub(blockers, "", line).strip() for line in settings())
        return [line for line in left if line not in ("", "options amdgpu")]

    check_repairs(generate, rest, lambda: not re.search(blockers + "|logger", "\n".join(settings()), re.MULTILINE))


@on_machine(prepare=needs_readers)
def test_units() -> None:
    unit = Path("/etc/systemd/system/model.service")

    def generate(chance: random.Random) -> str:
        text = "[Service]\nExecStart=/bin/true\nUser=tester\n" + mixed(chance, [
            "PrivateDevices=yes", "DevicePolicy=closed", "DeviceAllow=/dev/null \\\n  rw", "InaccessiblePaths=/dev",
            "InaccessiblePaths=/dev/kfd /dev/mem -/srv", "PrivateDevices=yes\nDevicePolicy=strict",
            'InaccessiblePaths=/dev/dri "/srv/my keys"'], [
            "ProtectHome=yes", "InaccessiblePaths=-/dev/sda", "CapabilityBoundingSet=CAP_NET_BIND_SERVICE CAP_MKNOD",
            "NoNewPrivileges=yes", "; note", "SystemCallFilter=@system-service", "InaccessiblePaths=+/etc/ssh"])
        shutil.rmtree(f"{unit}.d", ignore_errors=True)
        write(unit, text)
        return text

    def rest() -> tuple[str, list[str]]:
        shown = said("sh", "-c", f"systemd-analyze verify {unit} 2> /dev/null", SYSTEMD_LOG_LEVEL="debug")
        dump = [line.strip() for line in shown.splitlines()]
        assert "Type: simple" in dump
        private = "PrivateDevices: yes" in dump
        kept = [line for line in dump if re.match("Protect|User|Capability|NoNew|DeviceAllow: /dev/null", line)]
        kept += [path.lstrip("-") for line in dump if line.startswith("InaccessiblePaths") for path in line.split()[1:]
                 if path not in ("/dev/kfd", "/dev/dri")]
        kept.append(f"closed: {private or 'DevicePolicy: auto' not in dump}, strict: {'DevicePolicy: strict' in dump}")
        return said("systemd-analyze", "verify", str(unit)), kept

    check_repairs(generate, rest,
                  lambda: gpuready("doctor", "--quick", "--for-service", "model").returncode == 0,
                  "--for-service", "model")
