#include "daemon/brake.hpp"

#include "report/service_status.hpp"
#include "rules/causes.hpp"

namespace gpuready {

Strings alike_causes(const std::string& cause) {
  const Strings symptoms = {name_of(id::kGpuHang),    name_of(id::kGpuHangsRepeatedly), name_of(id::kSmokeHang),
                            name_of(id::kSmokeCrash), name_of(id::kSmokeFailed),        name_of(HealthStatus::Stale)};
  return has(symptoms, cause) ? symptoms : Strings{cause};
}

int64_t struck_at_once_since(const BrakeSettings& settings, const std::string& cause, int64_t now) {
  return is_kernels_fault(FindingId(cause)) ? 0 : now - static_cast<int64_t>(settings.window);
}

}  // namespace gpuready
