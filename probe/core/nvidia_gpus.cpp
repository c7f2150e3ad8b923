#include "base/files.hpp"
#include "base/format.hpp"
#include "probe/core/gpus.hpp"

namespace gpuready {
namespace {

constexpr const char* kNvidiaGpus = "/proc/driver/nvidia/gpus";

bool on_nvidia_driver(const Gpu& gpu) { return gpu.driver == "nvidia"; }

void read_nvidia_information(Gpu& gpu) {
  for (const std::string& line : lines(read_file(format("{}/{}/information", kNvidiaGpus, gpu.pci)).value_or(""))) {
    const std::string key = line.substr(0, line.find(':'));
    const std::string value = trim(line.substr(std::min(key.size() + 1, line.size())));
    if (key == "Model" && value != "Unknown") gpu.name = value;
    if (key == "GPU UUID" && !contains(value, "?")) gpu.uuid.text = value;
    if (key == "Device Minor" && parse_unsigned(value)) gpu.vendor_node = "/dev/nvidia" + value;
  }
}

Strings unclaimed_nvidia_nodes(const Snapshot& machine) {
  Strings nodes = glob_paths("/dev/nvidia[0-9]*");
  std::erase_if(nodes, [&](const std::string& node) {
    return std::ranges::find(machine.gpus, node, &Gpu::vendor_node) != machine.gpus.end();
  });
  return nodes;
}

// Where the driver was not asked, its minors follow the PCI order.
void guess_nvidia_nodes(Snapshot& machine) {
  const Strings spare = unclaimed_nvidia_nodes(machine);
  auto next = spare.begin();
  int ordinal = 0;
  for (Gpu& gpu : machine.gpus) {
    if (!on_nvidia_driver(gpu)) continue;
    if (gpu.vendor_node.empty() && next != spare.end()) gpu.vendor_node = *next++;
    if (gpu.vendor_node.empty() && (spare.empty() || !machine.in_container())) {
      gpu.vendor_node = format("/dev/nvidia{}", ordinal);
    }
    ++ordinal;
  }
}

}  // namespace

void add_nvidia_details(Snapshot& machine) {
  const Strings listed_by_driver = list_directory(kNvidiaGpus).value_or({});
  for (const std::string& address : listed_by_driver) {
    auto gpu = std::ranges::find(machine.gpus, address, &Gpu::pci);
    if (gpu == machine.gpus.end()) {
      gpu = machine.gpus.insert(gpu, {.id = address, .pci = address, .vendor = Vendor::Nvidia, .driver = "nvidia"});
    }
    if (!gpu->asleep) read_nvidia_information(*gpu);  // Reading that file wakes the GPU.
  }
  // NVIDIA's toolkit lists only the GPUs that it passed in: the others have no node here.
  if (machine.in_container() && !listed_by_driver.empty() && unclaimed_nvidia_nodes(machine).empty()) return;
  if (std::ranges::any_of(machine.gpus, on_nvidia_driver)) return guess_nvidia_nodes(machine);

  // A sandbox such as gVisor shows the nodes and nothing else.
  if (std::ranges::find(machine.gpus, Vendor::Nvidia, &Gpu::vendor) != machine.gpus.end()) return;
  if (!exists("/proc/driver/nvidia/version") || exists("/etc/nv_tegra_release")) return;
  for (const std::string& node : unclaimed_nvidia_nodes(machine)) {
    machine.gpus.push_back({.id = base_name(node), .vendor = Vendor::Nvidia, .driver = "nvidia", .vendor_node = node});
  }
}

}  // namespace gpuready
