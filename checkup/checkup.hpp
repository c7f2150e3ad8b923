#pragma once

#include "base/result.hpp"
#include "model/report.hpp"

namespace gpuready {

// Applies every rule, then concludes. `extra` findings are folded with the rules' own.
Report judge(Snapshot snapshot, const Policy& policy = {}, const Findings& extra = {});

// Merges, folds and orders these findings alone, and gives the verdict.
Report conclude(Snapshot snapshot, Findings findings, const Policy& policy = {});

// Whether a kernel has passed on each GPU that should compute, and on one at least. The excused count as passed.
bool all_gpus_proven(const Snapshot& snapshot, const Strings& excused = {});

bool has_error(const Findings& findings);

}  // namespace gpuready
