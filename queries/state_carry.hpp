#pragma once

// What was stored, brought in line with the machine as it is now.

#include "model/snapshot.hpp"
#include "model/state_json.hpp"

namespace gpuready {

// What of an earlier boot's state still counts.
HealthState after_reboot(const HealthState& before);

// Files what is known of each card under the address that its UUID now has. A reboot or a rescan may renumber the bus.
void follow_cards(const std::vector<Gpu>& gpus, HealthState& state);

HealthState state_for(const Snapshot& machine, StoredState stored);

// Whether the card's absence is a fault: it was there in this boot, or was faulty when the last one ended.
inline bool is_missed(const CardMemory& card) { return !card.replaced && (card.seen || card.was_faulty); }

}  // namespace gpuready
