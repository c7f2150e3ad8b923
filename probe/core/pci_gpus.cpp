#include "base/files.hpp"
#include "base/format.hpp"
#include "knowledge/vendors.hpp"
#include "probe/core/gpus.hpp"
#include "probe/section.hpp"

namespace gpuready {
namespace {

constexpr const char* kPciDevices = "/sys/bus/pci/devices";
constexpr uint32_t kDisplayClass = 0x03;
constexpr uint32_t kAcceleratorClass = 0x12;  // Instinct MI300 and later.

// The ES1000, Rage XL and Radeon 7000 are display chips of older servers.
bool is_server_display(const Gpu& gpu) {
  return gpu.vendor == Vendor::Amd && has(std::initializer_list<uint32_t>{0x515E, 0x4752, 0x5159}, gpu.device_id);
}

uint32_t pci_number(const std::string& from_uevent, const std::string& attribute) {
  const auto number = parse_integer(from_uevent, 16);
  return static_cast<uint32_t>(number ? *number : read_number(attribute).value_or(0));
}

std::optional<Gpu> read_pci_gpu(const std::string& address) {
  Gpu gpu{.id = address, .pci = address, .sysfs = format("{}/{}", kPciDevices, address)};
  const StringMap uevent = assignments(read_attribute(gpu.sysfs + "/uevent").value_or(""));
  const uint32_t device_class = pci_number(lookup(uevent, "PCI_CLASS"), gpu.sysfs + "/class") >> 16;
  if (device_class != kDisplayClass && device_class != kAcceleratorClass) return std::nullopt;

  Strings ids = split(lookup(uevent, "PCI_ID"), ':');
  ids.resize(2);
  gpu.vendor_id = pci_number(ids[0], gpu.sysfs + "/vendor");
  gpu.device_id = pci_number(ids[1], gpu.sysfs + "/device");
  gpu.vendor = vendor_with_pci_id(gpu.vendor_id);
  if (gpu.vendor == Vendor::None || is_server_display(gpu)) return std::nullopt;
  if (device_class == kAcceleratorClass && gpu.vendor != Vendor::Amd) return std::nullopt;

  describe_device(gpu, uevent);
  name_from_table(gpu);
  if (gpu.vendor == Vendor::Intel && address.ends_with(":00:02.0") && gpu.name.empty()) gpu.integrated = true;
  if (const auto node = read_number(gpu.sysfs + "/numa_node"); node && *node >= 0) gpu.numa_node = *node;
  return gpu;
}

}  // namespace

void add_pci_gpus(Snapshot& machine) {
  const auto addresses = list_directory(kPciDevices);
  if (!addresses) return note_unread(machine, "gpus", addresses.error());
  for (const std::string& address : *addresses) {
    if (auto gpu = read_pci_gpu(address)) machine.gpus.push_back(std::move(*gpu));
  }
  std::ranges::sort(machine.gpus, {}, &Gpu::pci);
}

}  // namespace gpuready
