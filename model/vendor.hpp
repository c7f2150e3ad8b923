#pragma once

#include "model/fields.hpp"

namespace gpuready {

enum class Vendor : uint8_t {
  None,
  Amd,
  Nvidia,
  Intel,
  Arm,
  Vivante,
  Qualcomm,
  Broadcom,
  Apple,
  Imagination,
  MooreThreads,
  Zhaoxin,
  Unknown,  // Of a GPU whose maker does not show, as under WSL.
  // The rest are of drivers and their files, and never of a GPU.
  Any,  // Mesa's, and drivers that gpuready does not know.
  Cpu,
  Virtio,
  Microsoft,
  Wsl,
};
GPUREADY_ENUM_NAMES(Vendor, "", "amd", "nvidia", "intel", "arm", "vivante", "qualcomm", "broadcom", "apple",
                    "imagination", "moore-threads", "zhaoxin", "unknown", "any", "cpu", "virtio", "microsoft", "wsl")

// An OpenCL, Vulkan or Level Zero driver.
enum class IcdKind : uint8_t {
  Other,
  AmdLegacy,
  Rocm,
  Rusticl,
  Clover,
  Pocl,
  Nvidia,
  IntelLegacy,
  IntelCpu,
  IntelFpga,
  Intel,
  Beignet,
  Mali,
  Vivante,
  Adreno,
  Powervr,
  Oclgrind,
  Xilinx,
  Radv,
  AmdgpuPro,
  Amdvlk,
  Nvk,
  Hasvk,
  Anv,
  Lavapipe,
  Swiftshader,
  Panvk,
  Turnip,
  V3dv,
  Honeykrisp,
  Venus,
  Gfxstream,
  Dozen
};
GPUREADY_ENUM_NAMES(IcdKind, "other", "amd-legacy", "rocm", "rusticl", "clover", "pocl", "nvidia", "intel-legacy",
                    "intel-cpu", "intel-fpga", "intel", "beignet", "mali", "vivante", "adreno", "powervr", "oclgrind",
                    "xilinx", "radv", "amdgpu-pro", "amdvlk", "nvk", "hasvk", "anv", "lavapipe", "swiftshader", "panvk",
                    "turnip", "v3dv", "honeykrisp", "venus", "gfxstream", "dozen")

}  // namespace gpuready
