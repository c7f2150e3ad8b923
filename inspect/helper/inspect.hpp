#pragma once

#include "base/result.hpp"
#include "model/workload.hpp"

namespace gpuready {

// A folder, archive, library or program. For the last two, `linked` are the libraries that it would load.
Result<Build> inspect_path(const std::string& path, const Strings& linked);

// A local image, read from the output of the engine's `save`. No container is made.
Result<Build> inspect_image(const std::string& engine, const std::string& image);

}  // namespace gpuready
