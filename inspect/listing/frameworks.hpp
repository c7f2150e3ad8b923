#pragma once

#include "inspect/listing/listing.hpp"

namespace gpuready {

// torch/version.py and its like.
bool is_framework_settings(std::string_view path);
// The METADATA file of a package that is a framework, or that chooses its back end.
bool is_package_record(std::string_view path);
// A library that holds a framework's own kernels, or that shows by its name what it is built for.
bool is_framework_library(std::string_view path);

std::vector<Framework> find_frameworks(const Listing& listing);

}  // namespace gpuready
