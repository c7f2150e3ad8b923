#include "knowledge/icd_drivers.hpp"

#include "base/files.hpp"

namespace gpuready {
namespace {

constexpr Source kDriverPackages{.name = "The file names in vendors' and Mesa's packages", .date = "2026"};

// The first match wins.
// clang-format off
constexpr IcdDriver kOpenClDrivers[] = {
    {.kind = IcdKind::AmdLegacy, .vendor = Vendor::Amd, .in_library = "libamdocl-orca", .file_prefix = "amdocl-orca",
     .source = kDriverPackages},
    {.kind = IcdKind::Rocm, .vendor = Vendor::Amd, .in_library = "libamdocl", .file_prefix = "amdocl",
     .source = kDriverPackages},
    {.kind = IcdKind::Rusticl, .vendor = Vendor::Any, .in_library = "librusticlopencl", .file_prefix = "rusticl",
     .source = kDriverPackages},
    {.kind = IcdKind::Clover, .vendor = Vendor::Any, .in_library = "libmesaopencl", .file_prefix = "mesa",
     .source = kDriverPackages},
    {.kind = IcdKind::Pocl, .vendor = Vendor::Cpu, .in_library = "libpocl", .file_prefix = "pocl",
     .source = kDriverPackages},
    {.kind = IcdKind::Nvidia, .vendor = Vendor::Nvidia, .in_library = "libnvidia-opencl", .file_prefix = "nvidia",
     .source = kDriverPackages},
    {.kind = IcdKind::IntelLegacy, .vendor = Vendor::Intel, .in_library = "libigdrcl_legacy",
     .file_prefix = "intel_legacy", .source = kDriverPackages},
    {.kind = IcdKind::IntelCpu, .vendor = Vendor::Cpu, .in_library = "libintelocl", .file_prefix = "intel64",
     .source = kDriverPackages},
    {.kind = IcdKind::IntelFpga, .vendor = Vendor::Cpu, .in_library = "libalteracl", .file_prefix = "altera",
     .source = kDriverPackages},
    {.kind = IcdKind::Intel, .vendor = Vendor::Intel, .in_library = "libigdrcl", .file_prefix = "intel.",
     .source = kDriverPackages},
    {.kind = IcdKind::Beignet, .vendor = Vendor::Intel, .in_library = "beignet", .file_prefix = "intel-beignet",
     .source = kDriverPackages},
    {.kind = IcdKind::Mali, .vendor = Vendor::Arm, .in_library = "libmali", .file_prefix = "mali",
     .source = kDriverPackages},
    {.kind = IcdKind::Mali, .vendor = Vendor::Arm, .in_library = "libgles_mali", .file_prefix = "arm",
     .source = kDriverPackages},
    {.kind = IcdKind::Vivante, .vendor = Vendor::Vivante, .in_library = "libvivanteopencl", .file_prefix = "vivante",
     .source = kDriverPackages},
    {.kind = IcdKind::Adreno, .vendor = Vendor::Qualcomm, .in_library = "adreno", .file_prefix = "adreno",
     .source = kDriverPackages},
    {.kind = IcdKind::Powervr, .vendor = Vendor::Imagination, .in_library = "libpvrocl", .file_prefix = "img",
     .source = kDriverPackages},
    {.kind = IcdKind::Oclgrind, .vendor = Vendor::Cpu, .in_library = "liboclgrind", .file_prefix = "oclgrind",
     .source = kDriverPackages},
    {.kind = IcdKind::Xilinx, .vendor = Vendor::Cpu, .in_library = "libxilinxopencl", .file_prefix = "xilinx",
     .source = kDriverPackages},
};
// clang-format on

// clang-format off
constexpr IcdDriver kVulkanDrivers[] = {
    {.kind = IcdKind::Radv, .vendor = Vendor::Amd, .in_library = "libvulkan_radeon", .file_prefix = "radeon_icd",
     .source = kDriverPackages},
    {.kind = IcdKind::AmdgpuPro, .vendor = Vendor::Amd, .in_library = "amdgpu-pro", .file_prefix = "amd_pro_icd",
     .source = kDriverPackages},
    {.kind = IcdKind::Amdvlk, .vendor = Vendor::Amd, .in_library = "amdvlk", .file_prefix = "amd_icd",
     .source = kDriverPackages},
    {.kind = IcdKind::Nvidia, .vendor = Vendor::Nvidia, .in_library = "_nvidia.so", .file_prefix = "nvidia_icd",
     .source = kDriverPackages},
    {.kind = IcdKind::Nvk, .vendor = Vendor::Nvidia, .in_library = "libvulkan_nouveau", .file_prefix = "nouveau_icd",
     .source = kDriverPackages},
    {.kind = IcdKind::Hasvk, .vendor = Vendor::Intel, .in_library = "libvulkan_intel_hasvk",
     .file_prefix = "intel_hasvk", .source = kDriverPackages},
    {.kind = IcdKind::Anv, .vendor = Vendor::Intel, .in_library = "libvulkan_intel", .file_prefix = "intel_icd",
     .source = kDriverPackages},
    {.kind = IcdKind::Lavapipe, .vendor = Vendor::Cpu, .in_library = "libvulkan_lvp", .file_prefix = "lvp_icd",
     .source = kDriverPackages},
    {.kind = IcdKind::Swiftshader, .vendor = Vendor::Cpu, .in_library = "swiftshader", .file_prefix = "vk_swiftshader",
     .source = kDriverPackages},
    {.kind = IcdKind::Panvk, .vendor = Vendor::Arm, .in_library = "libvulkan_panfrost", .file_prefix = "panfrost_icd",
     .source = kDriverPackages},
    {.kind = IcdKind::Mali, .vendor = Vendor::Arm, .in_library = "libmali", .file_prefix = "mali",
     .source = kDriverPackages},
    {.kind = IcdKind::Turnip, .vendor = Vendor::Qualcomm, .in_library = "libvulkan_freedreno",
     .file_prefix = "freedreno_icd", .source = kDriverPackages},
    {.kind = IcdKind::V3dv, .vendor = Vendor::Broadcom, .in_library = "libvulkan_broadcom",
     .file_prefix = "broadcom_icd", .source = kDriverPackages},
    {.kind = IcdKind::Honeykrisp, .vendor = Vendor::Apple, .in_library = "libvulkan_asahi", .file_prefix = "asahi_icd",
     .source = kDriverPackages},
    {.kind = IcdKind::Powervr, .vendor = Vendor::Imagination, .in_library = "libvulkan_powervr",
     .file_prefix = "powervr", .source = kDriverPackages},
    {.kind = IcdKind::Venus, .vendor = Vendor::Virtio, .in_library = "libvulkan_virtio", .file_prefix = "virtio_icd",
     .source = kDriverPackages},
    {.kind = IcdKind::Gfxstream, .vendor = Vendor::Virtio, .in_library = "libvulkan_gfxstream",
     .file_prefix = "gfxstream", .source = kDriverPackages},
    {.kind = IcdKind::Dozen, .vendor = Vendor::Microsoft, .in_library = "libvulkan_dzn", .file_prefix = "dzn_icd",
     .source = kDriverPackages},
};
// clang-format on

// clang-format off
constexpr IcdLibrary kIcdLibraries[] = {
    {.api = Api::OpenCl, .kind = IcdKind::Nvidia, .vendor = Vendor::Nvidia, .name = "libnvidia-opencl.so.1",
     .source = kDriverPackages},
    {.api = Api::OpenCl, .kind = IcdKind::Rocm, .vendor = Vendor::Amd, .name = "libamdocl64.so",
     .source = kDriverPackages},
    {.api = Api::OpenCl, .kind = IcdKind::Rocm, .vendor = Vendor::Amd, .name = "libamdocl64.so.2",
     .source = kDriverPackages},
    {.api = Api::OpenCl, .kind = IcdKind::Intel, .vendor = Vendor::Intel, .name = "libigdrcl.so",
     .source = kDriverPackages},
    {.api = Api::OpenCl, .kind = IcdKind::IntelLegacy, .vendor = Vendor::Intel, .name = "libigdrcl_legacy1.so",
     .source = kDriverPackages},
    {.api = Api::OpenCl, .kind = IcdKind::Mali, .vendor = Vendor::Arm, .name = "libMaliOpenCL.so.1",
     .source = kDriverPackages},
    {.api = Api::OpenCl, .kind = IcdKind::Mali, .vendor = Vendor::Arm, .name = "libmali.so.1",
     .source = kDriverPackages},
    {.api = Api::OpenCl, .kind = IcdKind::Mali, .vendor = Vendor::Arm, .name = "libmali.so", .source = kDriverPackages},
    {.api = Api::OpenCl, .kind = IcdKind::Vivante, .vendor = Vendor::Vivante, .name = "libVivanteOpenCL.so",
     .source = kDriverPackages},
    {.api = Api::OpenCl, .kind = IcdKind::Rusticl, .vendor = Vendor::Any, .name = "libRusticlOpenCL.so.1",
     .source = kDriverPackages},
    {.api = Api::Vulkan, .kind = IcdKind::Nvidia, .vendor = Vendor::Nvidia, .name = "libGLX_nvidia.so.0",
     .source = kDriverPackages},
};
// clang-format on

IcdDriver driver_among(std::span<const IcdDriver> drivers, std::string_view library, std::string_view file) {
  const std::string lower_library = lower(library);
  for (const IcdDriver& driver : drivers) {
    if (contains(lower_library, driver.in_library)) return driver;
  }
  const std::string lower_file = lower(base_name(file));
  for (const IcdDriver& driver : drivers) {
    if (lower_file.starts_with(driver.file_prefix)) return driver;
  }
  return {};
}

}  // namespace

IcdDriver opencl_driver(std::string_view library, std::string_view file) {
  return driver_among(kOpenClDrivers, library, file);
}

IcdDriver vulkan_driver(std::string_view library, std::string_view file) {
  return driver_among(kVulkanDrivers, library, file);
}

std::span<const IcdLibrary> icd_libraries() { return kIcdLibraries; }

}  // namespace gpuready
