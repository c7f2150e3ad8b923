#pragma once

// What a repair must not do besides its job. Each function names the reason to leave it to the user.

#include "base/result.hpp"
#include "model/finding.hpp"

namespace gpuready {

// The repair's statement must stand alone, and without it every other statement must read as it did.
Status require_rest_unchanged(const DisableLine& repair, const std::string& text);

// The group, under each of its names, must be one for GPUs, with no disk and no rule of sudo's.
Status require_only_gpu_rights(const std::string& group, uint32_t gid);

// A folder on the linker's path must hide none of the system's libraries, other than those of GPU runtimes.
Status require_nothing_shadowed(const std::string& folder);

}  // namespace gpuready
