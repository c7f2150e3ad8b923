#pragma once

#include "inspect/listing/listing.hpp"

namespace gpuready {

// The rocblas/library or hipblaslt/library folder that this file lies in, or "".
std::string_view blas_folder_of(std::string_view path);

// The targets that these files of one folder serve.
Strings blas_targets(const Strings& names);

std::vector<BlasKernels> find_blas_kernels(const Listing& listing);

}  // namespace gpuready
