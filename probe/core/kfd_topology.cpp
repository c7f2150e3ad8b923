#include <cerrno>

#include "base/files.hpp"
#include "base/format.hpp"
#include "knowledge/amd_targets.hpp"
#include "probe/core/gpus.hpp"
#include "probe/section.hpp"

namespace gpuready {
namespace {

constexpr const char* kKfdNodes = "/sys/class/kfd/kfd/topology/nodes";

struct KfdNode {
  int number = 0;
  KfdProperties properties;

  uint64_t operator[](std::string_view key) const {
    const auto found = properties.find(key);
    return found == properties.end() ? 0 : found->second;
  }
  [[nodiscard]] std::string render_node() const { return format("/dev/dri/renderD{}", (*this)["drm_render_minor"]); }
  [[nodiscard]] std::string address(uint64_t function) const {
    const uint64_t location = (*this)["location_id"];
    return format("{:04x}:{:02x}:{:02x}.{}", (*this)["domain"], location >> 8 & 0xFF, location >> 3 & 0x1F, function);
  }
  // A partition's number is in the function's bits, or with some drivers in the top four.
  [[nodiscard]] int partition() const {
    const uint64_t location = (*this)["location_id"];
    return static_cast<int>(location >> 28 != 0 ? location >> 28 & 0xF : location & 7);
  }
};

// 90010 is gfx90a.
std::string gfx_name(uint64_t version) {
  return format("gfx{}{:x}{:x}", version / 10000 % 100, version / 100 % 100, version % 100);
}

std::vector<KfdNode> read_kfd_gpu_nodes(Snapshot& machine) {
  std::vector<KfdNode> nodes;
  for (const std::string& name : list_directory(kKfdNodes).value_or({})) {
    const std::string path = format("{}/{}/properties", kKfdNodes, name);
    const auto text = read_file(path);
    if (!text && text.error().code == EPERM) {
      ++machine.kfd.hidden_nodes;
      continue;
    }
    auto properties = parse_kfd_properties(text.value_or(""));
    if (!properties) {
      ++machine.kfd.unreadable_nodes;
      note_unread(machine, path, text ? Error{"it does not hold a node's properties"} : text.error(), {"cat", path});
      continue;
    }
    KfdNode node{static_cast<int>(parse_integer(name).value_or(0)), std::move(*properties)};
    if (node["simd_count"] > 0) nodes.push_back(std::move(node));
  }
  return nodes;
}

// The render node is the surest link: old kernels give no PCI domain, and partitions disturb the function.
Gpu card_of(const KfdNode& node, const std::vector<Gpu>& cards) {
  auto found = std::ranges::find(cards, node.render_node(), &Gpu::render_node);
  for (const uint64_t function : {node["location_id"] & 7, uint64_t{0}}) {
    if (found == cards.end()) found = std::ranges::find(cards, node.address(function), &Gpu::pci);
  }
  if (found != cards.end() && found->vendor == Vendor::Amd) return *found;
  Gpu unlisted{.id = node.address(0),
               .pci = node.address(0),
               .vendor = Vendor::Amd,
               .vendor_id = 0x1002,
               .device_id = static_cast<uint32_t>(node["device_id"]),
               .driver = "amdgpu"};
  name_from_table(unlisted);
  return unlisted;
}

uint64_t kfd_memory(const KfdNode& node) {
  uint64_t total = 0;
  for (uint64_t bank = 0; bank < std::min<uint64_t>(node["mem_banks_count"], 8); ++bank) {
    const Strings row =
        words(read_file(format("{}/{}/mem_banks/{}/properties", kKfdNodes, node.number, bank)).value_or(""));
    const auto key = std::ranges::find(row, "size_in_bytes");
    if (key != row.end() && key + 1 != row.end()) total += parse_unsigned(key[1]).value_or(0);
  }
  return total;
}

void describe_kfd_node(Gpu& gpu, const KfdNode& node) {
  gpu.kfd_node = node.number;
  if (node["gfx_target_version"] != 0) gpu.target = gfx_name(node["gfx_target_version"]);
  gpu.integrated = gpu.integrated || amd_target(gpu.target).integrated;
  if (node["unique_id"] != 0) gpu.uuid.text = format("GPU-{:016x}", node["unique_id"]);
  gpu.kfd_firmware = node["fw_version"];
  gpu.kfd_memory = kfd_memory(node);
  gpu.hive_id = node["hive_id"];
  gpu.kfd_links = static_cast<uint32_t>(node["io_links_count"]);
  gpu.compute_units = static_cast<uint32_t>(node["simd_count"] / std::max<uint64_t>(node["simd_per_cu"], 1));
  if (node["drm_render_minor"] == 0 || gpu.render_node == node.render_node()) return;
  gpu.render_node = node.render_node();
  gpu.card_node.clear();
  for (const std::string& name :
       list_directory(format("/sys/class/drm/{}/device/drm", base_name(gpu.render_node))).value_or({})) {
    if (name.starts_with("card")) gpu.card_node = "/dev/dri/" + name;
  }
}

// A card is partitioned if it has several nodes, or if the only one that can be read is not its first.
void name_partitions(std::vector<Gpu>& rows, const std::vector<KfdNode>& nodes) {
  std::map<std::string, std::vector<size_t>> by_card;
  for (size_t row = 0; row < rows.size(); ++row) by_card[rows[row].pci].push_back(row);
  for (const auto& [address, members] : by_card) {
    const KfdNode& first = nodes[members.front()];
    if (members.size() == 1 && (first.partition() == 0 || first.address(first.partition()) == address)) continue;
    int next = 0;
    for (const size_t row : members) {
      next = std::max(next, nodes[row].partition());
      rows[row].partition = next;
      rows[row].id = format("{}/{}", address, next++);
    }
  }
}

void read_card_uuids(std::vector<Gpu>& rows) {
  std::map<std::string, std::optional<Private>> by_card;
  for (Gpu& gpu : rows) {
    const auto [card, is_first] = by_card.try_emplace(gpu.pci);
    const auto text = is_first && !gpu.sysfs.empty() ? read_attribute(gpu.sysfs + "/unique_id") : std::string();
    if (const uint64_t serial = parse_unsigned(text.value_or(""), 16).value_or(0)) {
      card->second = {format("GPU-{:016x}", serial)};
    } else if (!text && !text.error().absent()) {
      card->second = Private{};
    } else if (is_first && gpu.partition) {
      card->second = gpu.uuid;
    }
    gpu.card_uuid = card->second;
  }
}

}  // namespace

std::optional<KfdProperties> parse_kfd_properties(std::string_view text) {
  KfdProperties properties;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const size_t space = std::min(line.find(' '), line.size());
    if (const auto value = parse_unsigned(trim(line.substr(space)))) properties.emplace(line.substr(0, space), *value);
  }
  if (!properties.contains("simd_count")) return std::nullopt;
  return properties;
}

void add_kfd_topology(Snapshot& machine) {
  machine.kfd.present = exists("/sys/class/kfd/kfd");
  const std::vector<KfdNode> nodes = read_kfd_gpu_nodes(machine);
  std::vector<Gpu> rows;
  for (const KfdNode& node : nodes) {
    rows.push_back(card_of(node, machine.gpus));
    describe_kfd_node(rows.back(), node);
  }
  name_partitions(rows, nodes);
  read_card_uuids(rows);
  std::erase_if(machine.gpus,
                [&](const Gpu& card) { return std::ranges::find(rows, card.pci, &Gpu::pci) != rows.end(); });
  append(machine.gpus, rows);
}

}  // namespace gpuready
