#pragma once

#include "model/health.hpp"

namespace gpuready {

inline bool held_by_job(const CardHealth& card) {
  // A desktop alone keeps a little load and memory in use.
  constexpr int kIdleLoad = 20;
  const bool half_full = card.memory_used && card.memory_total && *card.memory_used > *card.memory_total / 2;
  return card.processes.value_or(0) > 0 || card.busy_percent.value_or(0) > kIdleLoad || half_full;
}

}  // namespace gpuready
