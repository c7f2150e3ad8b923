"""Packages of Debian's suites, from this machine's mirror, with an apt state of their own."""
import datetime
import functools
import re
import subprocess
from pathlib import Path

from rig.cache import cached, unpack_packages
from rig.needs import require, require_programs

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_PARTS = "main non-free non-free-firmware"
MOVING_SUITES = ("sid", "experimental")


def mirror() -> str:
    require_programs("apt-get")
    known = subprocess.check_output(["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"], text=True)
    require(known, "needs Debian's package lists")
    return known.split()[0].rstrip("/")


def age_key(suite: str) -> str:
    """A key that changes as often as the suite's packages are replaced."""
    return f"{suite} {datetime.date.today():{'%F' if suite in MOVING_SUITES else '%Y-%m'}}"


def _run_apt(state: Path, command: tuple[str, ...], folder: Path) -> str:
    settings = [f"Dir::State={state}", f"Dir::State::status={state}/status", f"Dir::Cache={state}",
                f"Dir::Etc::SourceList={state}/sources.list", "Dir::Etc::SourceParts=/dev/null",
                "Acquire::Check-Valid-Until=false", "Acquire::Languages=none", "APT::Sandbox::User=root"]
    ran = subprocess.run([command[0], *(f"--option={setting}" for setting in settings), *command[1:]], cwd=folder,
                         capture_output=True, text=True)
    require(ran.returncode == 0, f"needs `{' '.join(command)}` to work: {ran.stderr.strip()[-300:]}")
    return ran.stdout


def apt(suite: str, *command: str, folder: Path = Path("/")) -> str:
    """Runs apt-get or apt-cache as if the suite were this machine's only source, and returns its output."""
    def update(state: Path) -> None:
        (state / "lists/partial").mkdir(parents=True)
        (state / "status").touch()
        (state / "sources.list").write_text(f"deb [signed-by={KEYRING}] {mirror()} {suite} {_PARTS}\n")
        _run_apt(state, ("apt-get", "update", "--error-on=any"), state)

    return _run_apt(cached(f"lists-{suite}", update, f"{age_key(suite)} {_PARTS}"), command, folder)


@functools.cache  # Each call of apt takes a second.
def suite_files(suite: str, *packages: str) -> Path:
    """Returns a folder with these packages unpacked, without what they depend on."""
    def unpack(folder: Path) -> None:
        apt(suite, "apt-get", "download", *packages, folder=folder)
        unpack_packages(folder)

    return cached(f"{suite}-{packages[0]}", unpack, apt(suite, "apt-get", "download", "--print-uris", *packages))


def kernel_source(suite: str) -> Path:
    """The top of the suite's Linux source, with the drivers and the core but without the other processors."""
    package = re.findall(r"Depends: (linux-source-\S+)", apt(suite, "apt-cache", "depends", "linux-source"))[0]
    archive = next(suite_files(suite, package).glob("usr/src/linux-source-*.tar.xz"))
    folders = "arch/x86 drivers/acpi drivers/base drivers/gpu drivers/iommu drivers/pci drivers/vfio include kernel mm"
    return cached(f"linux-{suite}", lambda folder: subprocess.run(
        ["tar", "--extract", "--file", archive, "--directory", folder, "--strip-components=1",
         *(f"{package}/{name}" for name in folders.split())], check=True), f"{archive} {folders}")
