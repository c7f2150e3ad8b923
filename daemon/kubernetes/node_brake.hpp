#pragma once

#include "daemon/kubernetes/api.hpp"
#include "daemon/settings.hpp"

namespace gpuready {

// Labels the node with its fleet and its cause, counts the others that have it, and says whether the cause may take the
// node out. It keeps `node` as the server has it. With no cause, it only takes the labels of the last one away.
Result<bool> pass_brake(const KubernetesApi& api, const ServiceSettings& settings, const std::string& cause,
                        KubernetesApi::Object& node);

}  // namespace gpuready
