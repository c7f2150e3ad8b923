#include "model/health.hpp"

namespace gpuready {

const CardHealth* HealthFacts::card(std::string_view name) const {
  for (const auto* source : {&nvml, &sysfs}) {
    if (!source->has_value()) continue;
    for (const CardHealth& candidate : source->value()) {
      if (candidate.card == name) return &candidate;
    }
  }
  return nullptr;
}

}  // namespace gpuready
