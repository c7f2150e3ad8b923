#pragma once

#include "model/state.hpp"

namespace gpuready {

// The service and `clear` write at any time, and to different folders under different accounts. Whatever the order
// in which their states are merged, a clear ends the faults that were noticed before it, and no others.
void merge_state(const HealthState& more, HealthState& state);
void merge_cards(const std::map<std::string, CardMemory>& more, HealthState& state);

}  // namespace gpuready
