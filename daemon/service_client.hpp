#pragma once

#include "daemon/settings.hpp"
#include "report/service_status.hpp"

namespace gpuready {

// The running service's verdict under these settings. Nothing if there is none that can be believed: root's, the
// caller's own, or that of the state folder's owner. One that does not answer counts as starting.
std::optional<Health> ask_service(const ServiceSettings& settings);

}  // namespace gpuready
