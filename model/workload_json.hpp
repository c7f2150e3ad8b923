#pragma once

#include "base/result.hpp"
#include "model/workload.hpp"

namespace gpuready {

std::string build_to_json(const Build& build);
Result<Build> build_from_json(std::string_view text);
std::string coverage_to_json(const std::vector<GpuCoverage>& coverage);

}  // namespace gpuready
