#include "probe/core/nodes.hpp"

#include <sys/stat.h>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "probe/accounts.hpp"
#include "queries/permissions.hpp"
#include "udev/rule_files.hpp"

namespace gpuready {
namespace {

class NodeList {
 public:
  // A node that several GPUs share is listed once.
  void expect(const std::string& path, NodeKind kind, const Gpu* gpu, bool required) {
    if (path.empty()) return;
    const auto [place, added] = places_.emplace(path, nodes_.size());
    if (added) nodes_.push_back({.path = path, .kind = kind, .required = required});
    if (gpu != nullptr) nodes_[place->second].gpus.push_back(gpu->id);
  }

  void add_present(const std::string& patterns, NodeKind kind, const Gpu* gpu, bool required) {
    for (const std::string& pattern : words(patterns)) {
      for (const std::string& path : glob_paths(pattern)) {
        if (!is_directory(path) && (gpu != nullptr || !places_.contains(path))) expect(path, kind, gpu, required);
      }
    }
  }

  std::vector<Node> take() { return std::move(nodes_); }

 private:
  std::vector<Node> nodes_;
  std::map<std::string, size_t> places_;
};

void expect_nvidia_nodes(NodeList& list, const Gpu& gpu) {
  list.expect("/dev/nvidiactl", NodeKind::NvidiaControl, &gpu, true);
  list.expect("/dev/nvidia-uvm", NodeKind::NvidiaUvm, &gpu, true);
  list.expect(gpu.vendor_node, NodeKind::NvidiaGpu, &gpu, true);
  list.add_present("/dev/nvidia-uvm-tools /dev/nvidia-modeset", NodeKind::NvidiaOptional, &gpu, false);
}

void expect_board_nodes(NodeList& list, const Gpu& gpu) {
  list.expect(gpu.vendor_node, gpu.vendor_node == "/dev/dxg" ? NodeKind::Dxg : NodeKind::Board, &gpu, true);
  if (gpu.vendor != Vendor::Nvidia || gpu.vendor_node == "/dev/dxg") return;
  list.add_present("/dev/nvmap", NodeKind::Board, &gpu, true);
  // Tegra's profiling and debugging nodes are root's by design.
  list.add_present("/dev/nvhost-*gpu /dev/nvhost-ctrl /dev/nvgpu/igpu0/*", NodeKind::Board, &gpu, false);
}

void read_nodes(const ProbeInput& in, Snapshot& out) {
  out.nodes = expected_nodes(in.known);
  std::map<uint32_t, std::string> group_names;
  for (Node& node : out.nodes) {
    describe_node(node);
    const bool root_only = node.present && groups_with_access(node).empty() && (node.mode & S_IWOTH) == 0;
    if (node.required && root_only) read_as_subject(in.known.subject, [&] { read_udev_rules(node); });
    const bool nvidia = node.path.starts_with("/dev/nvidia");
    node.on_demand = !node.present && nvidia && (in.known.subject.uid == 0 || find_program("nvidia-modprobe"));
    if (!node.present || !in.known.checked("accounts")) continue;
    if (!group_names.contains(node.gid)) group_names[node.gid] = group_name(node.gid);
    node.group = group_names[node.gid];
  }
  if (in.request.open_nodes) try_nodes(out.nodes, in);
  for (const Node& node : out.nodes) {
    if (node.open == "timed-out") out.unchecked.push_back({node.path, Reason::TimedOut, "open did not return in time"});
  }
}

const Section kNodesSection{"nodes", {"nodes"}, read_nodes};

}  // namespace

std::vector<Node> expected_nodes(const Snapshot& machine) {
  NodeList list;
  const bool has_kfd = machine.kfd.present || exists("/dev/kfd");
  for (const Gpu* gpu : machine.bound_gpus()) {
    if (gpu->driver == "amdgpu") list.expect("/dev/kfd", NodeKind::Kfd, gpu, has_kfd);
    if (gpu->driver == "nvidia") expect_nvidia_nodes(list, *gpu);
    if (gpu->driver != "nvidia" && !gpu->vendor_node.empty()) expect_board_nodes(list, *gpu);
    list.expect(gpu->render_node, NodeKind::Render, gpu, gpu->driver != "nvidia" && gpu->vendor_node.empty());
    list.expect(gpu->card_node, NodeKind::Card, gpu, false);
  }
  // A container's sysfs may show no GPU although it was given the nodes of one.
  const bool blind = machine.gpus.empty() && machine.in_container();
  list.add_present("/dev/kfd", NodeKind::Kfd, nullptr, machine.gpus.empty());
  list.add_present("/dev/dri/renderD*", NodeKind::Render, nullptr, blind);
  list.add_present("/dev/nvidiactl", NodeKind::NvidiaControl, nullptr, blind);
  list.add_present("/dev/nvidia[0-9]*", NodeKind::NvidiaGpu, nullptr, blind);
  list.add_present("/dev/nvidia-uvm", NodeKind::NvidiaUvm, nullptr, blind);
  return list.take();
}

}  // namespace gpuready
