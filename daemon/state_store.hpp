#pragma once

#include "base/result.hpp"
#include "daemon/moment.hpp"
#include "model/snapshot.hpp"

namespace gpuready {

// `chosen`, or else the system's folder, or else the user's: the first that is writable. It is made if need be.
Result<std::string> writable_state_folder(const std::string& chosen);

// What stands in for the faults that a damaged file may have held.
RememberedFault doubt_about_state(const std::string& why, const Moment& noticed);

// Merges `more` into the folder's file, under a lock. A damaged file is kept under another name, and leaves that doubt.
Status save_state(const std::string& folder, const Snapshot& machine, const HealthState& more);

// Saves for root in a folder of the service's account, which could have put a link there.
Status save_state_as_owner(const std::string& folder, const Snapshot& machine, const HealthState& more);

bool same_state(const HealthState& left, const HealthState& right);

}  // namespace gpuready
