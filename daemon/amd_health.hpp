#pragma once

// What AMD's Kubernetes device plugin asks of AMD's exporter, at each -pulse, to learn which GPUs to offer.

#include "daemon/examination.hpp"

namespace gpuready {

inline constexpr const char* kAmdHealthSocket =
    "/var/lib/amd-metrics-exporter/amdgpu_device_metrics_exporter_grpc.socket";
inline constexpr const char* kAmdHealthMethod = "/metricssvc.MetricsService/List";

class AmdHealth {
 public:
  // With no folder, nothing outlasts the process.
  explicit AmdHealth(const std::string& state_folder);

  // A GPUStateResponse, with a row for each AMD GPU or partition.
  std::string answer(const Examination& examination, bool brake_passed, Instant now);

 private:
  // The cards that the last answer called unhealthy. They stay so after a restart, until more is known.
  Strings out_;
  std::string path_;
};

}  // namespace gpuready
