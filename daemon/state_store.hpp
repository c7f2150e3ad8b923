#pragma once

#include "base/result.hpp"
#include "model/snapshot.hpp"

namespace gpuready {

// `chosen`, or else the system's folder, or else the user's: the first that is writable. It is made if need be.
Result<std::string> writable_state_folder(const std::string& chosen);

// Merges `more` into the folder's file, under a lock. A damaged file is kept under another name.
Status save_state(const std::string& folder, const std::string& boot_id, const HealthState& more);

// Saves for root in a folder of the service's account, which could have put a link there.
Status save_state_as_owner(const std::string& folder, const std::string& boot_id, const HealthState& more);

// The card under which this GPU's faults are kept. A GPU that is gone stands for its own.
std::string card_with(const Snapshot& machine, const std::string& id);

bool same_state(const HealthState& left, const HealthState& right);

// Records the cards that are bound, the faults that can outlast their evidence, and the faults that have ended.
void remember(const Snapshot& machine, const Findings& faults, uint64_t noticed_at, HealthState& state);

// Ends the hangs that were logged up to `log_position` on these GPUs, where a kernel has passed since.
void remember_passes(const Snapshot& machine, const Strings& gpus, std::optional<uint64_t> log_position,
                     HealthState& state);

// Forgets these cards' faults, and marks their log records and counters as dealt with. "" is the machine as a whole.
void clear_cards(const Snapshot& machine, const Strings& cards, uint64_t now, HealthState& state);

}  // namespace gpuready
