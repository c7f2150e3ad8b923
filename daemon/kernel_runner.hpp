#pragma once

#include "daemon/kernel_schedule.hpp"
#include "daemon/settings.hpp"

namespace gpuready {

// Fills in the run's result: from workers on this machine, or from the image or sidecar. It returns by their deadlines.
KernelRun run_kernel(KernelRun run, const Snapshot& machine, const ServiceSettings& settings);

}  // namespace gpuready
