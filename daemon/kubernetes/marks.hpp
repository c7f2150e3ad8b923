#pragma once

// What the service leaves on a Node. The chart's admission policy names the same.

#include "daemon/kubernetes/api.hpp"
#include "report/service_status.hpp"

namespace gpuready {

inline constexpr const char* kConditionType = "GPUUnhealthy";
inline constexpr const char* kTaintKey = "gpuready/unhealthy";

namespace node_label {
inline constexpr const char* kFleet = "gpuready/fleet";
inline constexpr const char* kFault = "gpuready/fault";
inline constexpr const char* kFaultSince = "gpuready/fault-since";  // Seconds since 1970.
inline constexpr const char* kBrake = "gpuready/brake";             // "passed" or "held".
}  // namespace node_label

std::string label_of(const KubernetesApi::Object& object, const std::string& name);

// A JSON patch, which fails if the taints have changed meanwhile. Null if the node needs none, as with no wish.
// It does not name the node's version, which each of the kubelet's heartbeats raises.
KubernetesApi::Object taint_patch(const KubernetesApi::Object& node, std::optional<bool> wanted);
Status set_taint(const KubernetesApi& api, const KubernetesApi::Object& node, std::optional<bool> wanted);

// Strategic merge patches for the node's status.
KubernetesApi::Object condition_removal();
KubernetesApi::Object condition_patch(const KubernetesApi::Object& node, const Health& health, bool brake_passed,
                                      const std::string& now);

}  // namespace gpuready
