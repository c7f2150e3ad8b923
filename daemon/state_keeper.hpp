#pragma once

#include "model/report.hpp"

namespace gpuready {

// The service's hold on the state file. What cannot be written is kept in memory until it can.
class StateKeeper {
 public:
  // With no folder, nothing outlasts the process.
  explicit StateKeeper(std::string folder) : folder_(std::move(folder)) {}

  // Joins what the probe has read from disk with what is known here. A damaged file is set aside, and remembered.
  void begin(Snapshot& machine, uint64_t probed_at);
  // Saves what the report adds. Its probe began at `probed_at`, in microseconds since boot.
  void commit(const Report& report, uint64_t probed_at);

 private:
  std::string folder_;
  HealthState on_disk_;
  HealthState latest_;
  std::string trouble_;  // The last that was logged.
};

}  // namespace gpuready
