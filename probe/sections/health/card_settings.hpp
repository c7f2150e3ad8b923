#pragma once

#include "model/gpu.hpp"
#include "model/health.hpp"

namespace gpuready {

// Fills `settings` and `fabric_links` from sysfs. Some of these files wake a card, so it must be awake.
void read_card_settings(const Gpu& gpu, CardHealth& health);

}  // namespace gpuready
