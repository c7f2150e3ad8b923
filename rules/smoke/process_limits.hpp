#pragma once

#include "rules/smoke/rows.hpp"

namespace gpuready {

// The finding for a row that went wrong because of its process and not its GPU, if it did.
std::optional<Finding> blame_process_limit(const Snapshot& machine, const SmokeResult& row, Severity severity);

}  // namespace gpuready
