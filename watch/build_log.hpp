#pragma once

#include "base/text.hpp"

namespace gpuready {

inline constexpr size_t kMostLogLines = 60;

// An OpenCL compiler's log, with the line of `source` that each message means set under it. Of a longer log it gives
// kMostLogLines lines, from near the first error.
Strings annotate_build_log(std::string_view log, std::string_view source);

}  // namespace gpuready
