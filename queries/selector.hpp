#pragma once

#include "base/result.hpp"
#include "model/gpu.hpp"

namespace gpuready {

// The GPUs that `selector` names, in index order: "all", or a comma list of ids, indices, ranges, PCI addresses,
// UUIDs and render nodes. An address or UUID selects all its partitions. The error lists what there is.
Result<std::vector<const Gpu*>> select_gpus(const std::vector<Gpu>& gpus, std::string_view selector);

// "ID" or "ID:SEL".
struct FindingChoice {
  std::string id;
  std::optional<std::string> selector;
};
FindingChoice parse_finding_choice(const std::string& entry);

}  // namespace gpuready
