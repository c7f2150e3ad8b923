#pragma once

#include "rules/topic.hpp"

namespace gpuready {

// What a pasted error or a whole log points to.
struct ErrorReading {
  Strings codes;                   // Bare numbers, named: "-1001 is CL_PLATFORM_NOT_FOUND_KHR".
  std::vector<const Page*> pages;  // The one with the most telling sign first.
};

ErrorReading read_error_text(std::string_view pasted);

// The ids that share a word with this one, the closest first.
Strings similar_ids(std::string_view id);

}  // namespace gpuready
