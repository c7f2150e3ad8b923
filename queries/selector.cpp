#include "queries/selector.hpp"

#include "base/files.hpp"
#include "base/format.hpp"

namespace gpuready {
namespace {

struct IndexRange {
  int64_t first;
  int64_t last;
};

std::optional<IndexRange> parse_index_range(const std::string& item) {
  const Strings ends = split(item, '-');
  if (ends.empty() || ends.size() > 2) return std::nullopt;
  const auto first = parse_integer(ends.front());
  const auto last = parse_integer(ends.back());
  if (!first || !last) return std::nullopt;
  return IndexRange{*first, *last};
}

// lspci leaves the domain out, and nvidia-smi gives it eight digits.
std::string canonical_address(const std::string& item) {
  const Strings parts = split(item, ':');
  if (parts.size() == 2) return "0000:" + item;
  const auto domain = parts.size() == 3 ? parse_unsigned(parts[0], 16) : std::nullopt;
  return domain ? format("{:04x}:{}:{}", *domain, parts[1], parts[2]) : item;
}

std::string bare_uuid(const std::string& uuid) {
  if (uuid.starts_with("gpu-")) return uuid.substr(4);
  return uuid.starts_with("0x") ? uuid.substr(2) : uuid;
}

bool is_named_by(const Gpu& gpu, const std::string& item) {
  const std::string address = canonical_address(item);
  if (address == lower(gpu.id) || address == gpu.pci) return true;
  for (const std::string& uuid : {gpu.uuid.text, gpu.identity()}) {
    if (!uuid.empty() && bare_uuid(item) == bare_uuid(lower(uuid))) return true;
  }
  return std::ranges::any_of(Strings{gpu.render_node, gpu.card_node, gpu.vendor_node}, [&](const std::string& node) {
    return !node.empty() && (item == lower(node) || item == lower(base_name(node)));
  });
}

Error unknown_gpu(const std::vector<Gpu>& gpus, const std::string& item) {
  Strings known;
  for (const Gpu& gpu : gpus) known.push_back(format("GPU {} ({})", gpu.index, gpu.id));
  if (known.empty()) return {format("no GPU matches '{}'; this machine has none", item)};
  return {format("no GPU matches '{}'; give an index, a PCI address, a UUID or a render node. There {} {}", item,
                 known.size() == 1 ? "is" : "are", listed(known, 9))};
}

}  // namespace

Result<std::vector<const Gpu*>> select_gpus(const std::vector<Gpu>& gpus, std::string_view selector) {
  if (trim(selector).empty()) return Error{"the GPU selector is empty; give 'all', an index or a PCI address"};
  std::vector<const Gpu*> chosen;
  for (const std::string& written : split(selector, ',')) {
    const std::string item = lower(trim(written));
    const auto range = parse_index_range(item);
    int64_t matches = 0;
    for (const Gpu& gpu : gpus) {
      const bool in_range = range && gpu.index >= range->first && gpu.index <= range->last;
      if (item.empty() || (item != "all" && !in_range && !is_named_by(gpu, item))) continue;
      add_once(chosen, &gpu);
      ++matches;
    }
    const bool reaches_past_the_end = range && matches <= range->last - range->first;
    if (item != "all" && (matches == 0 || reaches_past_the_end)) return unknown_gpu(gpus, written);
  }
  std::ranges::sort(chosen, {}, &Gpu::index);
  return chosen;
}

FindingChoice parse_finding_choice(const std::string& entry) {
  const size_t colon = entry.find(':');
  if (colon == std::string::npos) return {entry};
  return {entry.substr(0, colon), entry.substr(colon + 1)};
}

}  // namespace gpuready
