#pragma once

// Under Dynamic Resource Allocation, a DeviceTaintRule takes one device out, whichever driver offers it.

#include "daemon/kubernetes/api.hpp"
#include "report/service_status.hpp"

namespace gpuready {

// Also succeeds where the server has no such rules.
Status remove_device_taints(const KubernetesApi& api, const std::string& label_selector);
// Selects the rules of this node.
std::string device_taints_of(const KubernetesApi::Object& node);

// Gives each device of a faulty card a rule, and ends the others' rules. The result is the cards that should be out,
// and that no driver offers.
Result<Strings> keep_device_taints(const KubernetesApi& api, const KubernetesApi::Object& node,
                                   const std::string& fleet, const std::vector<GpuStatus>& cards, bool brake_passed);

}  // namespace gpuready
