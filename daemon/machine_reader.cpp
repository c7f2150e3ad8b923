#include "daemon/machine_reader.hpp"

#include "base/child.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "daemon/examination.hpp"
#include "probe/probe.hpp"
#include "queries/load.hpp"

namespace gpuready {
namespace {

constexpr int kMostBriefChecks = 9;
constexpr size_t kStuckProbeLimit = 8;

// A killed probe may stay in the driver until a reboot. Such probes must not fill the process table.
size_t count_stuck_probes() {
  reap_abandoned_children();
  return words(read_file("/proc/thread-self/children").value_or("")).size();
}

// With the log closed, only NVML would show an ECC error.
bool has_only_idle_nvidia_gpus(const Snapshot& machine) {
  return machine.health.nvml && machine.kernel_log.readable && !find_unread(machine) &&
         machine.health.nvml->size() == machine.bound_gpus().size() &&
         std::ranges::none_of(*machine.health.nvml, held_by_job);
}

// What a brief check reads.
std::string vital_signs(const Snapshot& machine) {
  Strings signs;
  for (const Gpu& gpu : machine.gpus) signs.push_back(format("{} {} {}", gpu.id, gpu.driver, gpu.asleep));
  for (const Node& node : machine.nodes) signs.push_back(format("{} {} {}", node.path, node.present, node.open));
  for (const LogLine& line : machine.kernel_log.events) signs.push_back(format("{} {}", line.sequence, line.count));
  for (const CardHealth& card : machine.health.sysfs.value_or(std::vector<CardHealth>{})) {
    signs.push_back(format("{} {}", card.unreachable, card.link ? card.link->width : 0));
  }
  return join(signs, "\n");
}

}  // namespace

Result<Snapshot> read_machine(const ServiceSettings& settings) {
  auto machine = probe_machine(settings.probe);
  if (machine && settings.as_host) take_as_host(*machine);
  return machine;
}

Result<Snapshot> MachineReader::read(bool calm) {
  if (count_stuck_probes() >= kStuckProbeLimit) return Error{"earlier ones are still stuck in a driver"};
  // Each open GPU file holds the module. A kernel that cannot unload modules does not count.
  const std::string users = read_attribute("/sys/module/nvidia/refcnt").value_or("");
  if (calm && idle_ && users == driver_users_ && brief_checks_++ < kMostBriefChecks) {
    ProbeRequest request = settings_.probe;
    request.sections = words("health kernel_log nodes state");
    auto brief = probe_machine(request);
    if (brief && brief->unchecked.empty() && vital_signs(*brief) == vital_signs(*idle_)) {
      idle_->time = brief->time;
      idle_->state = std::move(brief->state);
      return *idle_;
    }
  }
  auto machine = read_machine(settings_);
  idle_ = machine && has_only_idle_nvidia_gpus(*machine) ? std::optional(*machine) : std::nullopt;
  driver_users_ = users;
  brief_checks_ = 0;
  return machine;
}

}  // namespace gpuready
