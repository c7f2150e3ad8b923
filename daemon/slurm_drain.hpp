#pragma once

#include "base/files.hpp"
#include "daemon/check_result.hpp"
#include "daemon/slurm.hpp"

namespace gpuready {

enum class DrainOutcome : uint8_t { Untouched, Drained, StillDrained, Resumed, HeldBack, NoEvidence, OthersReason };

// For the end of `check`'s line. Empty if there is nothing to say.
std::string_view describe(DrainOutcome outcome);

// Two checks of one node take turns, or one could see a drain that the other then takes back. Any user could hold this
// lock, so it waits no longer than `patience`.
FileDescriptor lock_slurm_node(const std::string& name, std::chrono::milliseconds patience);

// Drains or resumes the node as the result asks and the brake allows. Another's reason is never touched.
Result<DrainOutcome> update_slurm_node(const ServiceSettings& settings, const SlurmNode& node,
                                       const CheckResult& result, Instant deadline);

}  // namespace gpuready
