#pragma once

// How what is remembered bears on a judgement. The rules themselves know nothing of it.

#include "model/snapshot.hpp"
#include "queries/log_events.hpp"

namespace gpuready {

// The keys of CardMemory::counters.
inline constexpr const char* kUncorrectableCounter = "ecc_uncorrectable";
inline constexpr const char* kFailedRepairCounter = "repair_failed";

// A hang, or a reset that has only begun: a kernel that passes afterwards ends it. It ends no driver's verdict.
bool is_soft_event(const LogMeaning& event);

// Whether the machine shows the proof that ends this soft fault: a kernel that passed or, for a hang, a reset.
bool is_disproved(const Snapshot& machine, const RememberedFault& fault);

// Applies the rules to the machine without the log records and error counts that `clear` or a later kernel has dealt
// with. Then adds the faults whose evidence is gone, and the GPUs that have vanished.
Findings apply_rules_with_state(const Snapshot& machine);

}  // namespace gpuready
