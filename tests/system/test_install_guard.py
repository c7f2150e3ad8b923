"""scripts/run must not alter the machine's GPU software. Real package managers, on a repository of empty packages."""
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from rig import Result, cached, require_programs, run
from rig.files import write, write_all


class Package(NamedTuple):
    name: str
    version: int = 1
    needs: str = ""
    conflicts: str = ""


PACKAGES = [Package("libdrm2"), Package("libdrm2", 2), Package("libdrm-dev", needs="libdrm2 >= 2"),
            Package("docker-ce"), Package("rival", conflicts="docker-ce"),
            Package("ocl-icd"), Package("brings-a-loader", needs="ocl-icd"), Package("harmless")]
PATIENT = ["docker-ce 1", "libdrm2 1"]


def make_apt(folder: Path) -> None:
    for name, version, needs, conflicts in PACKAGES:
        depends = needs.replace(">= 2", "(>= 2)")
        write(folder / "tree/DEBIAN/control", f"Package: {name}\nVersion: {version}\nArchitecture: all\nMaintainer: x\n"
                                              f"Depends: {depends}\nConflicts: {conflicts}\nDescription: x")
        if name == "libdrm-dev":
            write(folder / "tree/usr/lib/any/pkgconfig/libdrm.pc", "prefix=/usr")
        subprocess.run(f"dpkg-deb --build tree {name}-{version}.deb && rm -r tree", shell=True, cwd=folder, check=True)
    subprocess.run("dpkg-scanpackages --multiversion . > Packages", shell=True, cwd=folder, check=True)


def make_rpm(folder: Path) -> None:
    for name, version, needs, conflicts in PACKAGES:
        relations = f"Requires: {needs}\n" * bool(needs) + f"Conflicts: {conflicts}\n" * bool(conflicts)
        write(folder / "spec", f"Name: {name}\nVersion: {version}\nRelease: 1\nSummary: x\nLicense: x\n"
                               f"BuildArch: noarch\n{relations}%description\n%files")
        subprocess.run(["rpmbuild", "-bb", "--define", f"_topdir {folder}", folder / "spec"], check=True)
    subprocess.run(["createrepo_c", folder], check=True)


def make_pacman(folder: Path) -> None:
    for name, version, needs, conflicts in PACKAGES:
        relations = f"depend = {needs.replace(' ', '')}\n" * bool(needs) + f"conflict = {conflicts}\n" * bool(conflicts)
        fields = {"FILENAME": f"{name}-{version}.pkg.tar", "NAME": name, "VERSION": f"{version}-1", "ARCH": "any",
                  "DEPENDS": needs.replace(" ", ""), "CONFLICTS": conflicts}
        write_all(folder, {".PKGINFO": f"pkgname = {name}\npkgver = {version}-1\narch = any\n{relations}",
                           f"db/{name}-{version}-1/desc": "".join(f"%{k}%\n{v}\n\n" for k, v in fields.items() if v)})
        subprocess.run(["tar", "-cf", fields["FILENAME"], ".PKGINFO"], cwd=folder, check=True)
    subprocess.run("rm -r libdrm2-1-1; tar -cf ../rig.db *", shell=True, cwd=folder / "db", check=True)


RPM_PATIENT = "rpm -i $repo/RPMS/noarch/{libdrm2-1,docker-ce-1}-1.noarch.rpm"
RPM_REPOSITORY = r"printf '[rig]\nbaseurl=file://%s\ngpgcheck=0\n' $repo"
RPM_LIST = r"rpm -qa --queryformat '%{NAME} %{VERSION}\n'"
# The distribution, its tools, its repository, a script that sets both up, and one that lists what is installed.
SYSTEMS = {
    "apt": ("debian", ["dpkg-scanpackages"], make_apt,
            "rm -rf /etc/apt/sources.list* /var/lib/apt/lists/* /var/lib/dpkg/{triggers/*,statoverride}\n"
            ": > /var/lib/dpkg/status; echo deb [trusted=yes] file:$repo ./ > /etc/apt/sources.list\n"
            "dpkg -i $repo/{libdrm2-1,docker-ce-1}.deb", "dpkg-query --show"),
    "dnf": ("fedora", ["dnf", "rpmbuild", "createrepo_c"], make_rpm,
            f"mkdir -p /etc/yum.repos.d /etc/rpm; echo '%_dbpath /var/lib/rpm' > /etc/rpm/macros; "
            f"{RPM_REPOSITORY} > /etc/yum.repos.d/rig.repo; {RPM_PATIENT}", RPM_LIST),
    "zypper": ("opensuse-leap", ["zypper", "rpmbuild", "createrepo_c"], make_rpm,
               f"mkdir -p /etc/zypp/repos.d /etc/rpm; echo '%_dbpath /var/lib/rpm' > /etc/rpm/macros; "
               f"{RPM_REPOSITORY} > /etc/zypp/repos.d/rig.repo; {RPM_PATIENT}", RPM_LIST),
    "pacman": ("arch", ["pacman"], make_pacman,
               r"printf '[options]\nSigLevel = Never\n[rig]\nServer = file://%s\n' $repo > /etc/pacman.conf; "
               "mkdir -p /var/lib/pacman /var/cache/pacman/pkg; pacman -Sy\n"
               "pacman -U --noconfirm $repo/{libdrm2-1,docker-ce-1}.pkg.tar", "pacman --query | sed 's/-1$//'"),
}
pytestmark = pytest.mark.parametrize("manager", [
    "apt", *(pytest.param(name, marks=pytest.mark.release) for name in ("dnf", "zypper", "pacman"))])


def install(manager: str, wanted: str, answer: str = "") -> tuple[Result, list[str]]:
    """Runs the scripts' install step for one package. Returns how it ended, and what is installed afterwards."""
    distribution, programs, make, setup, listing = SYSTEMS[manager]
    require_programs(*programs, "script")
    repository = cached(f"repository-{manager}", make, key=str(PACKAGES))
    command = "bash -euo pipefail -c '. /srv/scripts/lib/common.sh; install_build_packages'"
    if answer:
        command = f"echo {answer} | script --quiet --return --command {shlex.quote(command)} /dev/null"
    result = run(f"status=0; {command} >&2 || status=$?; {listing}; find /srv -name libdrm.pc >&2; exit $status",
                 root=True, files={"/etc/os-release": f"ID={distribution}\nVERSION_ID=1"},
                 setup=f"repo={repository}; {setup}\ncp -r /run/rig/source/scripts /srv\n"
                       f"echo {' '.join([shlex.quote(wanted)] * 4)} > /srv/scripts/lib/build-packages.txt")
    return result, sorted(" ".join(line.split()) for line in result.out.splitlines())


def test_it_installs_the_first_alternative_on_offer(manager: str) -> None:
    result, installed = install(manager, "absent|harmless")
    assert (result.exit, installed) == (0, sorted([*PATIENT, "harmless 1"])), result


@pytest.mark.parametrize("wanted", ["rival", "brings-a-loader", "absent"])
def test_it_removes_nothing_and_brings_no_loader(manager: str, wanted: str) -> None:
    result, installed = install(manager, wanted)
    assert result.exit != 0 and installed == PATIENT, result


def test_libdrm_stays_unless_the_user_agrees(manager: str) -> None:
    result, installed = install(manager, "libdrm-dev", answer="n")
    assert installed == PATIENT and "Allow that?" in result.err, result
    assert ("/srv/build/headers/libdrm.pc" in result.err and result.exit == 0) == (manager == "apt"), result


def test_libdrm_is_upgraded_on_consent(manager: str) -> None:
    result, installed = install(manager, "libdrm-dev", answer="y")
    assert (result.exit, installed) == (0, ["docker-ce 1", "libdrm-dev 1", "libdrm2 2"]), result
