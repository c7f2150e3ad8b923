#pragma once

#include "base/text.hpp"

namespace gpuready {

// What this process lacks that runtimes take for granted, and do not mention when they fail. See SmokeResult.
StringMap find_hindrances(const std::string& library);

}  // namespace gpuready
