#pragma once

#include "model/snapshot.hpp"

namespace gpuready {

// The first of this kind whose library would load, or null.
const Icd* working_icd(const Snapshot& machine, IcdKind kind);
// Working or not: where the vendor's own driver is at fault, that is the finding.
bool has_vendor_opencl(const Snapshot& machine, const Gpu& gpu);

// Whether RUSTICL_ENABLE names this one of Mesa's drivers.
bool rusticl_enables(const Snapshot& machine, const std::string& driver);
// The first Mesa whose rusticl serves this GPU, if the installed one is older; otherwise "".
std::string mesa_needed(const Snapshot& machine, const Gpu& gpu);

}  // namespace gpuready
