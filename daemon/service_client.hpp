#pragma once

#include "daemon/settings.hpp"
#include "report/service_status.hpp"

namespace gpuready {

// The running service's verdict on these GPUs under these settings. Nothing if there is none that can be believed:
// root's, the caller's own, or that of the state folder's owner. One that does not answer counts as starting. It fails
// for a selector that the service cannot match.
Result<std::optional<Health>> ask_service(const ServiceSettings& settings, const std::string& selector);

// The same after a kernel that the service starts now. Also nothing if it starts none for this caller. It fails with
// ETIMEDOUT if that kernel does not end.
Result<std::optional<Health>> ask_service_fresh(const ServiceSettings& settings, const std::string& selector);

// Of the service on this machine, if one answers.
std::optional<uint32_t> service_account(const ServiceSettings& settings);

}  // namespace gpuready
