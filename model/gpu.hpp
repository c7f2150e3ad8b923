#pragma once

#include "model/vendor.hpp"

namespace gpuready {

// What libdrm calls every chip that it does not know.
inline constexpr std::string_view kUnnamedRadeon = "AMD Radeon Graphics";
inline constexpr std::string_view kNoAcceleration = "no-acceleration";

// One GPU or partition, bound to a driver or not.
struct Gpu {
  std::string id;  // The PCI address or platform name; for a partition, followed by "/" and its number.
  int index = 0;
  std::string pci;
  std::optional<int> partition;
  Vendor vendor = Vendor::None;
  uint32_t vendor_id = 0;
  uint32_t device_id = 0;
  std::string name;
  std::string target;  // The hardware's own: "gfx1100", "sm_90". Empty if unknown.
  Private uuid;
  // From amdgpu's own file, since KFD's changes with the kernel and the partition mode. Empty if it did not answer.
  std::optional<Private> card_uuid;
  std::string driver;  // Empty if none is bound.
  std::string sysfs;   // The device's folder; a partition has its card's.
  std::string render_node;
  std::string card_node;
  std::string vendor_node;  // /dev/nvidia0, /dev/mali0 and the like.
  bool integrated = false;
  bool asleep = false;          // Runtime-suspended: its sensors and link files must not be read.
  std::optional<int> kfd_node;  // The GPU's folder in KFD's topology.
  uint64_t kfd_firmware = 0;    // The MEC firmware's version.
  uint64_t kfd_memory = 0;      // The bytes that KFD offers to compute.
  uint64_t hive_id = 0;
  uint32_t kfd_links = 0;  // To the processor, and to each other node of its XGMI hive.
  uint32_t compute_units = 0;
  uint64_t vram_bytes = 0;
  uint64_t usable_bytes = 0;  // Of an AMD APU: what programs can fill, which is seldom what is set aside.
  std::string drm_version;
  // The driver's answer through the render node: "ok", kNoAcceleration, an errno's name, or "" if it was not asked.
  std::string drm_answer;
  std::optional<int> numa_node;
  std::string local_cpus;    // These three are lists such as "0-7,16-23".
  std::string local_memory;  // The nearest NUMA nodes that have any.
  std::string socket_cores;  // The cores of its socket, counted in hwloc's order.
  GPUREADY_FIELDS(id, index, pci, partition, vendor, vendor_id, device_id, name, target, uuid, driver, sysfs,
                  render_node, card_node, vendor_node, integrated, asleep, kfd_node, kfd_firmware, kfd_memory, hive_id,
                  compute_units, vram_bytes, drm_version, drm_answer, numa_node, local_cpus, usable_bytes, local_memory,
                  socket_cores, card_uuid, kfd_links)

  // To a driver that serves the host: not to none, nor to one that holds it for a virtual machine.
  [[nodiscard]] bool bound() const;
  // What its partitions share: the PCI address, or else the id.
  [[nodiscard]] const std::string& card() const { return pci.empty() ? id : pci; }
  // What its card is known by in any slot. Empty if the card has no UUID, or does not tell it now.
  [[nodiscard]] const std::string& identity() const { return card_uuid ? card_uuid->text : uuid.text; }
  // The node that is this GPU's alone, and that computing needs.
  [[nodiscard]] const std::string& own_node() const { return vendor_node.empty() ? render_node : vendor_node; }
};

// AMD's compute driver.
struct Kfd {
  bool present = false;      // In sysfs.
  int hidden_nodes = 0;      // KFD nodes that the device cgroup keeps from being read.
  int unreadable_nodes = 0;  // Damaged or stuck KFD nodes: one may be that of a GPU with no kfd_node.
  GPUREADY_FIELDS(present, hidden_nodes, unreadable_nodes)
};

enum class NodeKind : uint8_t {
  Kfd,
  Render,
  Card,
  NvidiaGpu,
  NvidiaControl,
  NvidiaUvm,
  NvidiaOptional,  // nvidia-uvm-tools and nvidia-modeset.
  Dxg,
  Board,  // Mali, Vivante and Tegra.
};
GPUREADY_ENUM_NAMES(NodeKind, "kfd", "render", "card", "nvidia-gpu", "nvidia-control", "nvidia-uvm", "nvidia-optional",
                    "dxg", "board")

// A udev rule that closes a node, and that would win over the project's own.
struct RivalRule {
  std::string file;
  int number = 0;
  std::string text;  // As Statement::written. Empty if it concerns anything else too, or may not apply.
  GPUREADY_FIELDS(file, number, text)
};

// Values of Node::method where nothing was opened: for another's account, and for a container that `review` foresees.
inline constexpr std::string_view kByMode = "mode";
inline constexpr std::string_view kByFlags = "flags";

// A device node that is there, or that a GPU should have.
struct Node {
  std::string path;
  NodeKind kind = NodeKind::Render;
  Strings gpus;           // The ids of the GPUs that the node serves.
  bool required = false;  // Computing on them needs it.
  bool present = false;
  bool is_device = false;  // False for a folder or plain file in its place.
  bool on_demand = false;  // Absent, but made when a program first needs it.
  uint32_t uid = 0;
  uint32_t gid = 0;
  uint32_t mode = 0;   // Permission bits only.
  std::string group;   // The gid's name here, if it has one.
  Strings acl;         // Entries beyond the mode, by number: "user:1000:rw-", "group::rw-".
  Strings udev_rules;  // "file: line" for each rule that names it; read only for a node that no group may use.
  std::vector<RivalRule> rival_rules;
  std::string security_label;
  std::string numbers;         // "major:minor".
  std::string kernel_numbers;  // The numbers from sysfs, if it says.
  std::string open;            // "ok", an errno's name, "timed-out", or "" if not tried.
  std::string map;             // The result of mmap, in the same form.
  std::string method;          // How `open` was learned: "open", "faccessat" (asleep), kByMode or kByFlags.
  // The mode of its folder, if the subject may not enter that. A node that could not be seen there is not `present`.
  std::optional<uint32_t> closed_folder_mode;
  GPUREADY_FIELDS(path, kind, gpus, required, present, is_device, on_demand, uid, gid, mode, group, acl, udev_rules,
                  rival_rules, security_label, numbers, kernel_numbers, open, map, method, closed_folder_mode)
};

}  // namespace gpuready
