#pragma once

// Changes to drivers, kernels and boot options, as each distribution makes them. They are only ever printed.

#include "model/snapshot.hpp"
#include "rules/fixes.hpp"

namespace gpuready {

Fix add_boot_options_fix(const Snapshot& machine, const std::string& options);
// `remainder`, if it is not empty, takes the option's place.
Fix remove_boot_option_fix(const Snapshot& machine, const std::string& option, const std::string& remainder);
// Drivers load early in the boot, with the settings and firmware that the initramfs holds.
Fix rebuild_initramfs_fix(const System& system);

// `least` is the kernel version that is needed; empty for the newest that can be had.
Fix newer_kernel_fix(const System& system, std::string_view least);
Fix kernel_headers_fix(const System& system);
Fix kernel_modules_fix(const System& system);
// `since` is the month of the oldest release that will do, if that is known.
Fix firmware_package_fix(const System& system, Vendor vendor, std::string text, std::string_view since = "");
Fix nvidia_driver_fix(const System& system, const Gpu& gpu);
Fix remove_amdgpu_dkms_fix(const System& system);

}  // namespace gpuready
