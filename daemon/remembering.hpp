#pragma once

// What goes into the state, and what ends there. Nothing here reads a file or a clock.

#include "daemon/moment.hpp"
#include "model/snapshot.hpp"

namespace gpuready {

struct Sighting {
  Moment probed;
  std::map<std::string, uint64_t> kernel_began;  // By GPU: of the run that gave its result, in microseconds since boot.
};

// The card under which this GPU's faults are kept. A GPU that is gone stands for its own.
std::string card_with(const Snapshot& machine, const std::string& id);

// Records the cards that are bound, their hangs, the faults that can outlast their evidence, and those that have ended.
void remember(const Snapshot& machine, const Findings& faults, const Sighting& sighting, HealthState& state);

// Ends the hangs that were logged up to `log_position` on these GPUs, where a kernel has passed since.
void remember_passes(const Snapshot& machine, const Strings& gpus, std::optional<uint64_t> log_position,
                     HealthState& state);

// Forgets these cards' faults, and marks their log records and counters as dealt with. "" is the machine as a whole.
void clear_cards(const Snapshot& machine, const Strings& cards, const Moment& now, HealthState& state);

}  // namespace gpuready
