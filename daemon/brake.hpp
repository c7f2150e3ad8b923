#pragma once

// One cause that strikes many nodes at once is software's, and taking them all out would stop the cluster. No node
// leads. Each makes its fault known to the scheduler, and only then counts: so the last to go out has seen all the
// others.

#include "model/fields.hpp"

namespace gpuready {

struct BrakeSettings {
  int percent = 20;
  int nodes = 3;
  double window = 600;  // Seconds.
  GPUREADY_FIELDS(percent, nodes, window)

  // The most nodes that one cause may take out within the window.
  [[nodiscard]] size_t limit(size_t fleet) const { return std::max<size_t>(nodes, fleet * percent / 100); }
};

// The ids that count as one cause with this one: a bad driver hangs one node's GPU, and fails another's kernel.
Strings alike_causes(const std::string& cause);

// From when a fault counts as having struck at once with one of now. The kernel runs seldom and waits for jobs, so when
// a node found a kernel's fault says nothing of when it struck.
int64_t struck_at_once_since(const BrakeSettings& settings, const std::string& cause, int64_t now);

// The nodes that have one cause, this one included.
struct BrakeCount {
  size_t fleet = 0;
  size_t struck = 0;
  size_t struck_lately = 0;  // Within the window.
  bool engaged = false;      // The brake holds this cause back already, and goes on until few enough nodes have it.

  [[nodiscard]] bool holds_back(const BrakeSettings& settings) const {
    return struck > settings.limit(fleet) && (engaged || struck_lately > settings.limit(fleet));
  }
};

}  // namespace gpuready
