#pragma once

#include "daemon/moment.hpp"
#include "model/snapshot.hpp"

namespace gpuready {

// The service's hold on the state file. What cannot be written now is written when it can.
class StateKeeper {
 public:
  // With no folder, nothing outlasts the process.
  explicit StateKeeper(std::string folder) : folder_(std::move(folder)) {}

  // Notes what the probe has read from disk. A damaged file is set aside, and becomes a fault of the machine's state.
  void begin(Snapshot& machine, const Moment& probed);
  void commit(const Snapshot& machine, const HealthState& state);

 private:
  std::string folder_;
  HealthState on_disk_;
  std::string trouble_;  // The last that was logged.
};

}  // namespace gpuready
