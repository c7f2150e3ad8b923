// GPUs that are on no PCI bus: those of Arm boards, and the one that WSL passes through.

#include "base/files.hpp"
#include "base/format.hpp"
#include "knowledge/vendors.hpp"
#include "probe/core/gpus.hpp"

namespace gpuready {
namespace {

bool belongs_to(const BoardFamily& family, const StringMap& uevent) {
  if (has(words(family.drivers), lookup(uevent, "DRIVER"))) return true;
  return std::ranges::any_of(uevent, [&](const auto& entry) {
    // Arm's display processors and Adreno's power unit have names much like the GPUs'.
    if (!entry.first.starts_with("OF_COMPATIBLE_") || contains(entry.second, "mali-d")) return false;
    return !contains(entry.second, "gmu") && std::ranges::any_of(words(family.compatibles), [&](const auto& part) {
      return contains(entry.second, part);
    });
  });
}

std::string vendor_node_of(const BoardFamily& family) {
  for (const std::string& pattern : words(family.nodes)) {
    for (const std::string& path : glob_paths(pattern)) return path;
  }
  return "";
}

// Vivante's and Adreno's cores are devices of their own, behind one DRM device that belongs to another.
std::string shared_render_node(const Gpu& gpu) {
  for (const std::string& link : glob_paths("/sys/class/drm/renderD*/device/driver")) {
    const std::string driver = base_name(read_link(link).value_or(""));
    const bool same_family = gpu.vendor == Vendor::Qualcomm ? driver.starts_with("msm") : driver == "etnaviv";
    if (same_family) return "/dev/dri/" + base_name(parent_path(parent_path(link)));
  }
  return "";
}

void add_board_gpu(Snapshot& machine, const BoardFamily& family, const std::map<std::string, StringMap>& devices) {
  Gpu gpu{.vendor = family.vendor,
          .name = std::string(family.name),
          .vendor_node = vendor_node_of(family),
          .integrated = true};
  const auto device =
      std::ranges::find_if(devices, [&](const auto& entry) { return belongs_to(family, entry.second); });
  const std::string vendor_driver = words(family.drivers).front();
  if (device != devices.end()) {
    gpu.id = base_name(device->first);
    gpu.sysfs = device->first;
    describe_device(gpu, device->second);
    const bool node_expected = gpu.driver == vendor_driver && !family.nodes.empty();
    if (node_expected && gpu.vendor_node.empty()) gpu.vendor_node = replace_all(words(family.nodes)[0], "[0-9]", "0");
    if (gpu.bound() && gpu.own_node().empty()) gpu.render_node = shared_render_node(gpu);
  } else if (!gpu.vendor_node.empty()) {
    gpu.id = gpu.vendor == Vendor::Nvidia ? "tegra" : base_name(gpu.vendor_node);
  } else {
    return;
  }
  if (gpu.driver.empty() && !gpu.vendor_node.empty()) gpu.driver = vendor_driver;
  machine.gpus.push_back(std::move(gpu));
}

// Windows drives the GPU, and its maker shows only in the libraries that come with it.
void add_wsl_gpu(Snapshot& machine) {
  if (!exists("/dev/dxg") && !exists("/sys/class/misc/dxg")) return;
  const auto found = [](const char* pattern) { return !glob_paths(pattern).empty(); };
  Vendor vendor = Vendor::Unknown;
  if (found("/usr/lib/wsl/drivers/iigd*")) vendor = Vendor::Intel;
  if (found("/usr/lib/wsl/drivers/u0*.inf_*") || found("/opt/rocm*")) vendor = Vendor::Amd;
  if (found("/usr/lib/wsl/lib/libcuda.so*")) vendor = Vendor::Nvidia;
  machine.gpus.push_back(
      {.id = "dxg", .vendor = vendor, .name = "Windows GPU", .driver = "dxgkrnl", .vendor_node = "/dev/dxg"});
}

}  // namespace

void add_board_gpus(Snapshot& machine) {
  if (machine.system.wsl) return add_wsl_gpu(machine);
  std::map<std::string, StringMap> devices;
  for (const std::string& name : list_directory("/sys/bus/platform/devices").value_or({})) {
    // A device-tree node is named "address.kind". A PC's devices are not, and are spared the read.
    const bool may_be_gpu = std::ranges::any_of(words("gpu mali v3d 3d0 ga10b gv11b gp10b galcore etnaviv"),
                                                [&](const std::string& part) { return contains(name, part); });
    if (!may_be_gpu || name.starts_with("amdgpu")) continue;
    const std::string folder = "/sys/bus/platform/devices/" + name;
    devices[folder] = assignments(read_attribute(folder + "/uevent").value_or(""));
    if (const auto driver = read_link(folder + "/driver")) devices[folder]["DRIVER"] = base_name(*driver);
  }
  const size_t known = machine.gpus.size();
  for (const BoardFamily& family : board_families()) add_board_gpu(machine, family, devices);
  if (machine.gpus.size() > known) return;
  for (const auto& [folder, uevent] : devices) {
    if (!folder.ends_with(".gpu")) continue;
    Gpu gpu{.id = base_name(folder), .vendor = Vendor::Unknown, .name = "GPU", .sysfs = folder, .integrated = true};
    describe_device(gpu, uevent);
    machine.gpus.push_back(std::move(gpu));
  }
}

}  // namespace gpuready
