#pragma once

// When a node is taken out of service. A wrong answer here stops a whole cluster at once.

#include "report/service_status.hpp"

namespace gpuready {

// Whether a folded fault shows that GPU jobs would fail, rather than that the monitor's own account, variables, image
// or file server stands in its way. `in_image` says that its runtime is an image's.
bool would_fail_jobs(const Finding& fault, const Snapshot& machine, bool in_image);

// Whether a node with this health should be out of service. Nothing if it should stay as it is: where too little is
// known, or the brake has not let its cause pass.
std::optional<bool> node_should_be_out(const Health& health, bool brake_passed);
// A node with no driver offers no GPU, and a taint would keep the installer away.
inline std::optional<bool> node_should_be_tainted(const Health& health, bool brake_passed) {
  return health.lacks_gpus ? false : node_should_be_out(health, brake_passed);
}
// One card is not to blame for another that is missing.
std::optional<bool> card_should_be_out(const Health& health, bool brake_passed);

// Whether no GPU has a driver that computes, or a vendor's cards all still wait for theirs.
bool lacks_gpus_or_driver(const Snapshot& machine);

}  // namespace gpuready
