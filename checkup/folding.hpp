#pragma once

#include "model/finding.hpp"

namespace gpuready {

// An observed failure outweighs a guess. A known-bad version is an error because some failure needs explaining; where
// observed errors explain every such failure, the version is only a warning.
void lower_needless_suspects(Findings& findings);

// One fault, one error: the same finding on many GPUs becomes one, and what follows from a cause is folded under
// it. The result is ordered by severity, then by rank.
Findings fold(Findings findings);

}  // namespace gpuready
