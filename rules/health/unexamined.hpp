#pragma once

#include "rules/causes.hpp"

namespace gpuready {

// Warnings for what a monitor could not examine. The doctor only lists those as unchecked, for the person who reads it.
Findings unexamined_parts(const Snapshot& machine);

bool hides_state(const Unchecked& gap);
Finding state_unreadable(const std::string& why);

}  // namespace gpuready
