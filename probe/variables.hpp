#pragma once

#include "base/text.hpp"

namespace gpuready {

// Only the variables that are known to bear on GPUs or on finding libraries, and to hold no secret.
StringMap gpu_variables(StringMap environment);

}  // namespace gpuready
