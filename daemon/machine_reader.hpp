#pragma once

#include "daemon/moment.hpp"
#include "daemon/settings.hpp"

namespace gpuready {

// The whole probe, as the monitor sees the machine.
Result<Snapshot> read_machine(const ServiceSettings& settings);

// Software seldom changes, and starting NVML costs more than all else that the service does. So between whole checks, a
// calm machine gets brief ones: of the nodes, the bus, the log and sysfs's sensors. One that finds a change is followed
// at once by a whole one. NVIDIA's GPUs get them only while they are idle.
class MachineReader {
 public:
  explicit MachineReader(ServiceSettings settings) : settings_(std::move(settings)) {}

  // `calm` is the last check's machine, if it was healthy and only the interval has passed since.
  Result<Snapshot> read(const Snapshot* calm, Instant now);
  [[nodiscard]] bool was_brief() const { return was_brief_; }

 private:
  [[nodiscard]] std::optional<Snapshot> read_briefly(const Snapshot& last) const;

  ServiceSettings settings_;
  bool was_brief_ = false;
  // Of the last whole check.
  Instant whole_at_;
  std::vector<Unchecked> unchecked_;
  std::string nvidia_users_;
};

}  // namespace gpuready
