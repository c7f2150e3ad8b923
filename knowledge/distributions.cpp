#include "knowledge/distributions.hpp"

namespace gpuready {
namespace {

constexpr Source kDistributionManuals{.name = "Each distribution's usual tools", .date = "2026"};
constexpr Source kInstallGuides{.name = "AMD's and NVIDIA's installation guides, and each release's packages",
                                .date = "2026-12"};

// clang-format off
constexpr Distribution kDistributions[] = {
    {.manager = PackageManager::Apt, .ids = "debian ubuntu", .install = "apt install", .remove = "apt remove",
     .find_file = "apt-file search", .rebuild_initramfs = "update-initramfs -u", .update_grub = "update-grub",
     .source = kDistributionManuals},
    {.manager = PackageManager::Dnf, .ids = "fedora rhel centos rocky alma", .install = "dnf install",
     .remove = "dnf remove", .upgrade_kernel = "dnf upgrade --refresh kernel", .rebuild_initramfs = "dracut --force",
     .update_grub = "grub2-mkconfig -o /boot/grub2/grub.cfg", .source = kDistributionManuals},
    {.manager = PackageManager::Pacman, .ids = "arch manjaro", .install = "pacman -S", .remove = "pacman -R",
     .find_file = "pacman -F", .upgrade_kernel = "pacman -Syu linux", .rebuild_initramfs = "mkinitcpio -P",
     .source = kDistributionManuals},
    {.manager = PackageManager::Zypper, .ids = "suse opensuse sles", .install = "zypper install",
     .remove = "zypper remove", .upgrade_kernel = "zypper update kernel-default", .rebuild_initramfs = "dracut --force",
     .update_grub = "grub2-mkconfig -o /boot/grub2/grub.cfg", .source = kDistributionManuals},
};
// clang-format on

// clang-format off
constexpr DebianRelease kDebianReleases[] = {
    {.codename = "xenial", .cuda_folder = "ubuntu1604", .amd_suite = "xenial", .source = kInstallGuides},
    {.codename = "bionic", .cuda_folder = "ubuntu1804", .amd_suite = "bionic", .newest_kernel = "5.4",
     .kernel_package = "linux-generic-hwe-18.04", .source = kInstallGuides},
    {.codename = "focal", .cuda_folder = "ubuntu2004", .amd_suite = "focal", .newest_kernel = "5.15",
     .kernel_package = "linux-generic-hwe-20.04", .lacks_rocm = true, .source = kInstallGuides},
    {.codename = "jammy", .cuda_folder = "ubuntu2204", .amd_suite = "jammy", .newest_kernel = "6.8",
     .kernel_package = "linux-generic-hwe-22.04", .lacks_rocm = true, .source = kInstallGuides},
    {.codename = "noble", .cuda_folder = "ubuntu2404", .amd_suite = "noble",
     .kernel_package = "linux-generic-hwe-24.04", .source = kInstallGuides},
    {.codename = "resolute", .cuda_folder = "ubuntu2604", .amd_suite = "resolute", .source = kInstallGuides},
    {.codename = "buster", .cuda_folder = "debian10", .source = kInstallGuides},
    {.codename = "bullseye", .cuda_folder = "debian11", .newest_kernel = "6.1", .firmware = "2021-03",
     .lacks_rocm = true, .source = kInstallGuides},
    {.codename = "bookworm", .cuda_folder = "debian12", .amd_suite = "jammy", .newest_kernel = "6.12",
     .firmware = "2023-02", .lacks_rocm = true, .source = kInstallGuides},
    {.codename = "trixie", .cuda_folder = "debian13", .amd_suite = "noble", .firmware = "2025-04",
     .source = kInstallGuides},
    {.codename = "groovy", .source = kInstallGuides},
    {.codename = "hirsute", .source = kInstallGuides},
    {.codename = "impish", .source = kInstallGuides},
    {.codename = "kinetic", .source = kInstallGuides},
    {.codename = "lunar", .source = kInstallGuides},
    {.codename = "mantic", .source = kInstallGuides},
    {.codename = "oracular", .source = kInstallGuides},
    {.codename = "plucky", .source = kInstallGuides},
    {.codename = "questing", .source = kInstallGuides},
};
// clang-format on

}  // namespace

const Distribution& distribution_of(const System& system) {
  static constexpr Distribution kUnknown{};
  for (const std::string& id : words(lower(system.os_id + ' ' + system.os_like))) {
    for (const Distribution& row : kDistributions) {
      if (starts_with_any(id, words(row.ids))) return row;
    }
  }
  return kUnknown;
}

bool is_ubuntu_based(const System& system) { return system.os_id == "ubuntu" || contains(system.os_like, "ubuntu"); }

const DebianRelease* find_debian_release(std::string_view value, std::string_view DebianRelease::* field) {
  return value.empty() ? nullptr : find_row(kDebianReleases, value, field);
}

}  // namespace gpuready
