#include "probe/core/system.hpp"

#include <sys/utsname.h>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "probe/core/unit_file.hpp"

namespace gpuready {
namespace {

void read_os_release(System& system) {
  auto text = read_regular_file("/etc/os-release");
  if (!text) text = read_regular_file("/usr/lib/os-release");
  const StringMap release = assignments(text.value_or(""));
  system.os_id = lookup(release, "ID");
  system.os_like = lookup(release, "ID_LIKE");
  system.os_version = lookup(release, "VERSION_ID");
  system.os_name = lookup(release, "PRETTY_NAME");
  if (system.os_name.empty()) system.os_name = trim(system.os_id + ' ' + system.os_version);
  // A derivative such as Mint has a codename of its own, but takes the packages of Ubuntu's.
  for (const char* key : {"VERSION_CODENAME", "DEBIAN_CODENAME", "UBUNTU_CODENAME"}) {
    if (release.contains(key)) system.os_codename = lookup(release, key);
  }
}

// The others name disks, hosts and keys, which have no place in a bug report.
Strings gpu_kernel_options() {
  static const Strings kTopics = words(
      "amdgpu amdkfd radeon nouveau nvidia nova i915 xe. drm modeset blacklist iommu vfio pci ttm module lockdown "
      "selinux apparmor cgroup");
  Strings options = words(read_attribute("/proc/cmdline").value_or(""));
  std::erase_if(options, [](const std::string& option) {
    const std::string key = option.substr(0, option.find('='));
    return std::ranges::none_of(kTopics, [&](const std::string& topic) { return contains(key, topic); });
  });
  return options;
}

// Only an engine's own marks count. An overlay root is none: live systems and immutable hosts have one too.
ContainerKind find_enclosure() {
  const std::string cgroup = read_attribute("/proc/self/cgroup").value_or("");
  if (variable("KUBERNETES_SERVICE_HOST") || contains(cgroup, "kubepods") || exists("/run/secrets/kubernetes.io")) {
    return ContainerKind::Pod;
  }
  if (exists("/.flatpak-info")) return ContainerKind::Flatpak;
  if (exists("/run/.containerenv")) return ContainerKind::Podman;
  if (exists("/.dockerenv")) return ContainerKind::Docker;
  if (exists("/.singularity.d")) return ContainerKind::Apptainer;
  const std::string manager = read_attribute("/run/systemd/container").value_or(variable("container").value_or(""));
  if (manager.starts_with("lxc") || contains(cgroup, "/lxc") || exists("/dev/.lxc") || exists("/dev/incus")) {
    return ContainerKind::Lxc;
  }
  if (manager == "podman") return ContainerKind::Podman;
  if (manager == "docker") return ContainerKind::Docker;
  return manager.empty() || manager == "wsl" ? ContainerKind::None : ContainerKind::Other;
}

}  // namespace

System read_system() {
  System system;
  utsname names{};
  ::uname(&names);
  read_os_release(system);
  system.kernel = read_attribute("/proc/sys/kernel/osrelease").value_or(names.release);
  system.architecture = names.machine;
  system.kernel_options = gpu_kernel_options();
  system.board = read_attribute("/sys/firmware/devicetree/base/model").value_or("");
  system.host_name.text = names.nodename;
  system.boot_id.text = boot_id();
  system.container = find_enclosure();
  if (system.container == ContainerKind::Flatpak) {
    UnitSettings application("[Application]");
    application.add(read_regular_file("/.flatpak-info").value_or(""));
    system.flatpak_id = application.last("name");
  }
  system.wsl = contains(lower(system.kernel), "microsoft") || contains(system.kernel, "WSL") || exists("/dev/dxg");
  const Strings gid_map = words(read_attribute("/proc/self/gid_map").value_or(""));
  system.user_namespace = !gid_map.empty() && gid_map != Strings{"0", "0", "4294967295"};
  system.selinux_enforcing = read_number("/sys/fs/selinux/enforce") == 1;
  system.ostree = exists("/run/ostree-booted");
  system.has_sudo = find_program("sudo").has_value();
  system.pci_visible = is_directory("/sys/bus/pci/devices");
  return system;
}

}  // namespace gpuready
