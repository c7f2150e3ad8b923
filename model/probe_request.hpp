#pragma once

#include <chrono>

#include "model/fields.hpp"

namespace gpuready {

struct ProbeRequest {
  bool quick = true;        // Load no vendor library and start no engine client.
  bool all_health = false;  // Even then, ask NVML, and the journal where /dev/kmsg is closed.
  int timeout_ms = 30'000;
  Strings sections;        // The sections to read; all if empty. The system, the subject and the GPUs are always read.
  bool open_nodes = true;  // When false, nodes are only looked at.
  bool follow_sudo = false;
  std::string for_user;
  std::string for_service;
  std::string rocm_path;
  StringMap settings;  // For single sections, such as the folder of the service's state.
  GPUREADY_FIELDS(quick, all_health, timeout_ms, sections, open_nodes, follow_sudo, for_user, for_service, rocm_path,
                  settings)

  [[nodiscard]] std::chrono::milliseconds timeout() const { return std::chrono::milliseconds(timeout_ms); }
};

}  // namespace gpuready
