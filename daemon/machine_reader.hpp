#pragma once

#include "daemon/settings.hpp"

namespace gpuready {

// The whole probe, as the monitor sees the machine.
Result<Snapshot> read_machine(const ServiceSettings& settings);

// Starting NVML costs more than all else that the service does. So while every GPU is NVIDIA's and idle, nine checks of
// ten are brief: they look for any change in the nodes, the bus, the log and the driver's users. One that finds a
// change is followed at once by a whole one.
class MachineReader {
 public:
  explicit MachineReader(ServiceSettings settings) : settings_(std::move(settings)) {}

  // `calm` says that the machine was healthy, and that only the interval has passed since.
  Result<Snapshot> read(bool calm);
  // A brief check may have missed a job, and so starts no kernel.
  [[nodiscard]] bool was_brief() const { return brief_checks_ > 0; }

 private:
  ServiceSettings settings_;
  std::optional<Snapshot> idle_;  // The last whole probe, if it found idle NVIDIA GPUs and nothing else.
  std::string driver_users_;      // Before that probe.
  int brief_checks_ = 0;
};

}  // namespace gpuready
