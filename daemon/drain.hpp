#pragma once

// When a node is taken out of service. A wrong answer here stops a whole cluster at once.

#include "model/snapshot.hpp"

namespace gpuready {

// Whether a folded fault shows that GPU jobs would fail, rather than that the monitor's own account, variables, image
// or file server stands in its way. `in_image` says that its runtime is an image's.
bool would_fail_jobs(const Finding& fault, const Snapshot& machine, bool in_image);

// Whether no GPU has a driver that computes, or a vendor's cards all still wait for theirs.
bool lacks_gpus_or_driver(const Snapshot& machine);

}  // namespace gpuready
