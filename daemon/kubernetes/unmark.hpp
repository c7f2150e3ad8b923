#pragma once

#include "daemon/kubernetes/api.hpp"

namespace gpuready {

// Takes away the taints, conditions, labels and device taints that this fleet's services have left. Returns the number
// of nodes.
Result<size_t> unmark_fleet(const KubernetesApi& api, const std::string& fleet);

}  // namespace gpuready
