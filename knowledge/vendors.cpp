#include "knowledge/vendors.hpp"

namespace gpuready {
namespace {

constexpr Source kLinuxAndMesa{.name = "pci.ids, and the names of Linux's and Mesa's drivers", .date = "2026"};

// clang-format off
constexpr VendorFacts kVendors[] = {
    {.vendor = Vendor::Amd, .title = "AMD", .pci_id = 0x1002, .api = Api::Hip, .modules = "amdgpu",
     .mesa_vulkan = "radeon", .source = kLinuxAndMesa},
    {.vendor = Vendor::Nvidia, .title = "NVIDIA", .pci_id = 0x10de, .api = Api::Cuda, .modules = "nvidia",
     .mesa_vulkan = "nouveau", .source = kLinuxAndMesa},
    {.vendor = Vendor::Intel, .title = "Intel", .pci_id = 0x8086, .api = Api::LevelZero, .modules = "i915 xe",
     .source = kLinuxAndMesa},
    {.vendor = Vendor::Arm, .title = "Arm", .modules = "panfrost panthor lima mali_kbase bifrost_kbase",
     .source = kLinuxAndMesa},
    {.vendor = Vendor::Vivante, .title = "Vivante", .modules = "etnaviv galcore", .source = kLinuxAndMesa},
    {.vendor = Vendor::Qualcomm, .title = "Qualcomm", .modules = "msm", .source = kLinuxAndMesa},
    {.vendor = Vendor::Broadcom, .title = "Broadcom", .modules = "v3d", .source = kLinuxAndMesa},
    {.vendor = Vendor::Apple, .title = "Apple", .source = kLinuxAndMesa},
    {.vendor = Vendor::Imagination, .title = "Imagination", .pci_id = 0x1010, .source = kLinuxAndMesa},
    {.vendor = Vendor::MooreThreads, .title = "Moore Threads", .pci_id = 0x1ed5, .source = kLinuxAndMesa},
    {.vendor = Vendor::Zhaoxin, .title = "Zhaoxin", .pci_id = 0x1d17, .source = kLinuxAndMesa},
};
// clang-format on

// clang-format off
constexpr BoardFamily kBoardFamilies[] = {
    {.vendor = Vendor::Arm, .name = "Mali", .compatibles = "arm,mali- arm,mali6 -mali",
     .drivers = "mali panfrost panthor lima", .nodes = "/dev/mali[0-9] /dev/mali", .source = kLinuxAndMesa},
    {.vendor = Vendor::Vivante, .name = "Vivante",
     .compatibles = "vivante,gc fsl,imx8-gpu fsl,imx8mq-gpu fsl,imx8mp-gpu", .drivers = "galcore etnaviv etnaviv-gpu",
     .nodes = "/dev/galcore", .source = kLinuxAndMesa},
    {.vendor = Vendor::Nvidia, .name = "Tegra",
     .compatibles = "nvidia,ga10b nvidia,gv11b nvidia,gp10b nvidia,gm20b nvidia,gk20a -gm20b -gp10b",
     .drivers = "gk20a nvgpu", .nodes = "/dev/nvgpu/igpu0/ctrl /dev/nvhost-ctrl-gpu /dev/nvhost-gpu",
     .source = kLinuxAndMesa},
    {.vendor = Vendor::Qualcomm, .name = "Adreno", .compatibles = "qcom,adreno- qcom,kgsl-3d0",
     .drivers = "kgsl-3d adreno", .nodes = "/dev/kgsl-3d0", .source = kLinuxAndMesa},
    {.vendor = Vendor::Broadcom, .name = "VideoCore", .compatibles = "-v3d", .drivers = "v3d", .source = kLinuxAndMesa},
    {.vendor = Vendor::Apple, .name = "Apple GPU", .compatibles = "apple,agx-t", .drivers = "asahi",
     .source = kLinuxAndMesa},
    {.vendor = Vendor::Imagination, .name = "PowerVR", .compatibles = "img,img- img,gpu", .drivers = "pvrsrvkm powervr",
     .source = kLinuxAndMesa},
};
// clang-format on

struct KernelDriver {
  std::string_view name;
  std::string_view mesa;
  bool display_only = false;
  Source source;
};

// clang-format off
constexpr KernelDriver kKernelDrivers[] = {
    {.name = "amdgpu", .mesa = "radeonsi", .source = kLinuxAndMesa},
    {.name = "radeon", .mesa = "radeonsi", .display_only = true, .source = kLinuxAndMesa},
    {.name = "i915", .mesa = "iris", .source = kLinuxAndMesa},
    {.name = "xe", .mesa = "iris", .source = kLinuxAndMesa},
    {.name = "nouveau", .mesa = "nouveau", .display_only = true, .source = kLinuxAndMesa},
    {.name = "panfrost", .mesa = "panfrost", .source = kLinuxAndMesa},
    {.name = "panthor", .mesa = "panfrost", .source = kLinuxAndMesa},
    {.name = "asahi", .mesa = "asahi", .source = kLinuxAndMesa},
    {.name = "adreno", .mesa = "freedreno", .source = kLinuxAndMesa},
    {.name = "msm", .mesa = "freedreno", .source = kLinuxAndMesa},
    {.name = "NovaCore", .display_only = true, .source = kLinuxAndMesa},
    {.name = "nova_core", .display_only = true, .source = kLinuxAndMesa},
};
// clang-format on

}  // namespace

const VendorFacts& vendor_facts(Vendor vendor) {
  static constexpr VendorFacts kUnknown{};
  const VendorFacts* found = find_row(kVendors, vendor, &VendorFacts::vendor);
  return found == nullptr ? kUnknown : *found;
}

Vendor vendor_with_pci_id(uint32_t id) {
  const VendorFacts* found = id == 0 ? nullptr : find_row(kVendors, id, &VendorFacts::pci_id);
  return found == nullptr ? Vendor::None : found->vendor;
}

std::span<const BoardFamily> board_families() { return kBoardFamilies; }

bool is_display_driver(std::string_view driver) {
  const KernelDriver* found = find_row(kKernelDrivers, driver, &KernelDriver::name);
  return found != nullptr && found->display_only;
}

std::string mesa_driver(std::string_view driver) {
  const KernelDriver* found = find_row(kKernelDrivers, driver, &KernelDriver::name);
  return std::string(found == nullptr ? "" : found->mesa);
}

}  // namespace gpuready
