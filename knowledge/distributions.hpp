#pragma once

// Families of Linux distributions, and the releases of Debian and Ubuntu.

#include "knowledge/source.hpp"
#include "model/system.hpp"

namespace gpuready {

enum class PackageManager : uint8_t { Apt, Dnf, Pacman, Zypper, Unknown };

// Commands are words separated by spaces, without sudo; empty where there is none.
struct Distribution {
  PackageManager manager = PackageManager::Unknown;
  std::string_view ids;  // How ID or ID_LIKE starts, in os-release.
  std::string_view install;
  std::string_view remove;
  std::string_view find_file;  // Names the package that holds a file. Empty where `install` takes a soname.
  std::string_view upgrade_kernel;
  std::string_view rebuild_initramfs;
  std::string_view update_grub = "grub-mkconfig -o /boot/grub/grub.cfg";
  Source source;
};
const Distribution& distribution_of(const System& system);
bool is_ubuntu_based(const System& system);

struct DebianRelease {
  std::string_view codename;
  std::string_view cuda_folder;     // NVIDIA's name for the release.
  std::string_view amd_suite;       // The suite that AMD gives for it. AMD serves Debian with Ubuntu's packages.
  std::string_view newest_kernel;   // Empty while the release still gets newer ones.
  std::string_view kernel_package;  // Ubuntu's for that kernel; Debian has its backports.
  std::string_view firmware;        // The month of Debian's linux-firmware, without backports.
  bool lacks_rocm = false;          // The distribution packages no ROCm that serves today's GPUs.
  Source source;
};
// By this field's value, or null.
const DebianRelease* find_debian_release(std::string_view value,
                                         std::string_view DebianRelease::* field = &DebianRelease::codename);

}  // namespace gpuready
