#pragma once

#include "model/snapshot.hpp"

namespace gpuready {

// The drivers that the loader would try for this GPU, in its order.
std::vector<const VulkanDriver*> active_drivers_for(const Snapshot& machine, const Gpu& gpu);
// Whether it is amiss for this GPU to have no Vulkan driver.
bool expects_vulkan(const Snapshot& machine, const Gpu& gpu);

}  // namespace gpuready
