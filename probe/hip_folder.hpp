#pragma once

#include "base/result.hpp"
#include "base/text.hpp"

namespace gpuready {

// The HIP runtimes directly in this folder, the newest first. Links to one file count once.
Strings hip_libraries_at(const std::string& folder);

// HIP's libraries in what a user calls ROCm's path: its root, its lib folder, or the library itself. Never empty.
Result<Strings> hip_libraries_in(const std::string& rocm_path);

}  // namespace gpuready
