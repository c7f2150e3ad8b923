#pragma once

#include <chrono>
#include <functional>

#include "base/result.hpp"
#include "base/text.hpp"

namespace gpuready {

struct GpuMemory {
  std::string gpu;
  uint64_t used = 0;
  uint64_t total = 0;
};

struct WatchRequest {
  Strings command;
  std::chrono::milliseconds timeout{30'000};  // After which a call counts as stuck.
  bool kill = false;
  std::function<std::vector<GpuMemory>()> read_gpu_memory;  // Called only for a stall or exhausted memory.
};

// Runs the command with the tracer, reports on standard error, and gives the command's status, or dies as it died.
Result<int> watch_command(const WatchRequest& request);

}  // namespace gpuready
