#include "base/format.hpp"
#include "base/version.hpp"
#include "knowledge/hardware.hpp"
#include "rules/driver/remedies.hpp"

namespace gpuready {
namespace {

bool is_ubuntu_based(const System& system) { return system.os_id == "ubuntu" || contains(system.os_like, "ubuntu"); }

struct NewerKernel {
  std::string_view codename;
  std::string_view reaches;  // Empty while the release still gets newer ones.
  std::string_view package;  // Ubuntu's; Debian has its backports.
};

// As of 2026.
constexpr NewerKernel kNewerKernels[] = {{"bionic", "5.4", "linux-generic-hwe-18.04"},
                                         {"focal", "5.15", "linux-generic-hwe-20.04"},
                                         {"jammy", "6.8", "linux-generic-hwe-22.04"},
                                         {"noble", "", "linux-generic-hwe-24.04"},
                                         {"bullseye", "6.1"},
                                         {"bookworm", "6.12"}};

Fix newer_apt_kernel_fix(const System& system, std::string_view least, const std::string& text) {
  const auto* known = std::ranges::find(kNewerKernels, system.os_codename, &NewerKernel::codename);
  const bool is_listed = known != std::end(kNewerKernels);
  if (is_listed && !known->reaches.empty() && Version(known->reaches) < Version(least)) {
    return {format("Upgrade the system to get Linux {} or later: this release's newest is {}{}.", least, known->reaches,
                   known->package.empty() ? "" : format(", in {}", known->package)),
            system.os_id == "ubuntu" ? Strings{"sudo", "do-release-upgrade"} : Strings{}};
  }
  if (is_ubuntu_based(system)) {
    const bool is_lts = system.os_version.ends_with(".04") && Version(system.os_version).part(0) % 2 == 0;
    const std::string fallback = is_lts ? "linux-generic-hwe-" + system.os_version : "linux-generic";
    return install_fix(system, text, {is_listed ? std::string(known->package) : fallback});
  }
  const std::string image = system.architecture == "aarch64" ? "linux-image-arm64" : "linux-image-amd64";
  if (system.os_codename.empty()) return install_fix(system, text, {image});
  return {text + " It is in Debian's backports, which must be among apt's sources.",
          {"sudo", "apt", "install", "-t", system.os_codename + "-backports", image}};
}

// "linux-lts" for 6.12.9-1-lts.
std::string arch_kernel_package(const System& system) {
  for (const char* flavour : {"lts", "zen", "hardened", "cachyos"}) {
    if (system.kernel.ends_with(flavour)) return format("linux-{}", flavour);
  }
  const Version version(system.kernel);
  return contains(system.kernel, "MANJARO") ? format("linux{}{}", version.part(0), version.part(1)) : "linux";
}

}  // namespace

Fix newer_kernel_fix(const System& system, std::string_view least) {
  const std::string text = least.empty() ? "Install the newest kernel, and reboot."
                                         : format("Install Linux {} or later, and reboot.", least);
  switch (package_manager(system)) {
    case PackageManager::Apt:
      return newer_apt_kernel_fix(system, least, text);
    case PackageManager::Dnf:
      return {text, words("sudo dnf upgrade --refresh kernel")};
    case PackageManager::Pacman:
      return {text, words("sudo pacman -Syu linux")};
    case PackageManager::Zypper:
      return {text, words("sudo zypper update kernel-default")};
    default:
      return {text};
  }
}

Fix kernel_headers_fix(const System& system) {
  const std::string apt = (system.kernel.ends_with("-pve") ? "proxmox-headers-" : "linux-headers-") + system.kernel;
  return install_fix(
      system, "Install the running kernel's headers.",
      {apt, "kernel-devel-" + system.kernel, arch_kernel_package(system) + "-headers", "kernel-default-devel"});
}

Fix kernel_modules_fix(const System& system) {
  const std::string apt = (is_ubuntu_based(system) ? "linux-modules-extra-" : "linux-image-") + system.kernel;
  const bool is_cut_down = contains(system.kernel, "-cloud-");
  return install_fix(system, "Install the kernel's full set of drivers, and reboot.",
                     {is_cut_down ? replace_all(apt, "-cloud-", "-") : apt, "kernel-modules-" + system.kernel,
                      arch_kernel_package(system), "kernel-default"});
}

Fix firmware_package_fix(const System& system, std::string_view vendor, std::string text, std::string_view since) {
  static const StringMap kInDebian = {{"bullseye", "2021-03"}, {"bookworm", "2023-02"}, {"trixie", "2025-04"}};
  Packages packages{"firmware-misc-nonfree", "linux-firmware", "linux-firmware", "kernel-firmware"};
  if (vendor == "amd") {
    packages = {"firmware-amd-graphics", "amd-gpu-firmware", "linux-firmware-amdgpu", "kernel-firmware-amdgpu"};
  } else if (vendor == "intel") {
    packages = {Version(system.os_version).part(0) > 12 ? "firmware-intel-graphics" : "firmware-misc-nonfree",
                "intel-gpu-firmware", "linux-firmware-intel", "kernel-firmware-i915"};
  }
  if (system.os_id != "fedora") packages.dnf = "linux-firmware";
  if (is_ubuntu_based(system)) {
    packages.apt = "linux-firmware";
  } else if (package_manager(system) == PackageManager::Apt) {
    if (const std::string own = lookup(kInDebian, system.os_codename); !own.empty() && own < since) {
      return {text + " It is in the non-free-firmware part of Debian's backports.",
              {"sudo", "apt", "install", "-t", system.os_codename + "-backports", packages.apt}};
    }
    text += " Debian keeps it in non-free-firmware.";
  }
  return install_fix(system, std::move(text), packages);
}

Fix nvidia_driver_fix(const System& system, const Gpu& gpu) {
  const Chip chip = find_chip(gpu.vendor_id, gpu.device_id).value_or(Chip{});
  if (chip.last_driver != 0) {
    const int branch = chip.last_driver;
    return install_fix(system,
                       format("Install NVIDIA's driver {}, the last for {} cards, and reboot.", branch, chip.family),
                       {is_ubuntu_based(system) ? format("nvidia-driver-{}", branch)
                                                : (branch == 470 ? "nvidia-tesla-470-driver" : "nvidia-driver"),
                        format("akmod-nvidia-{}xx", branch), "",
                        branch == 470 ? "x11-video-nvidiaG05" : "nvidia-driver-G06-kmp-default"});
  }
  const std::string text =
      chip.family == "Blackwell"
          ? format("Install NVIDIA's driver {} or later with its open module, and reboot.", chip.first_driver)
          : "Install NVIDIA's current driver, and reboot.";
  if (is_ubuntu_based(system)) return {text, {"sudo", "ubuntu-drivers", "install"}};
  return install_fix(system, text,
                     {"nvidia-open-kernel-dkms nvidia-driver", "akmod-nvidia xorg-x11-drv-nvidia-cuda",
                      "nvidia-open-dkms nvidia-utils", "nvidia-open-driver-G06-signed-kmp-default nvidia-compute-G06"});
}

Fix remove_amdgpu_dkms_fix(const System& system) {
  const std::string packages = "amdgpu-dkms amdgpu-dkms-firmware";
  return remove_fix(system, "Remove AMD's packaged driver and reboot: ROCm works with the kernel's own.",
                    {packages, packages, "amdgpu-dkms", packages});
}

}  // namespace gpuready
