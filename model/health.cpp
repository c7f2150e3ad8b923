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

bool is_hard_fault(std::string_view id) {
  return id == "gpu-reset-failed" || id == "gpu-lost" || id == "ecc-uncorrectable";
}

}  // namespace gpuready
