#include "daemon/machine_reader.hpp"

#include "base/child.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "daemon/examination.hpp"
#include "probe/probe.hpp"
#include "queries/load.hpp"

namespace gpuready {
namespace {

constexpr size_t kStuckProbeLimit = 8;

// A killed probe may stay in the driver until a reboot. Such probes must not fill the process table.
size_t count_stuck_probes() {
  reap_abandoned_children();
  return words(read_file("/proc/thread-self/children").value_or("")).size();
}

// With the log closed, only NVML would show an ECC error.
bool needs_nvml(const Snapshot& machine) {
  return machine.health.nvml &&
         (!machine.kernel_log.readable || std::ranges::any_of(*machine.health.nvml, held_by_job));
}

// What must not have changed.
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

std::optional<Snapshot> MachineReader::read_briefly(const Snapshot& last) const {
  ProbeRequest request = settings_.probe;
  request.sections = words("health kernel_log nodes state");
  auto brief = probe_machine(request);
  const auto is_known = [&](const Unchecked& gap) {
    return std::ranges::count(unchecked_, gap.what, &Unchecked::what) > 0;
  };
  if (!brief || !std::ranges::all_of(brief->unchecked, is_known) || vital_signs(*brief) != vital_signs(last)) return {};
  Snapshot machine = last;
  machine.time = brief->time;
  machine.state = std::move(brief->state);
  machine.health.sysfs = std::move(brief->health.sysfs);
  machine.unchecked = unchecked_;
  return machine;
}

Result<Snapshot> MachineReader::read(const Snapshot* calm, Instant now) {
  if (count_stuck_probes() >= kStuckProbeLimit) return Error{"earlier ones are still stuck in a driver"};
  // Each open GPU file holds the module. A kernel that cannot unload modules does not count.
  const std::string users = read_attribute("/sys/module/nvidia/refcnt").value_or("");
  const bool is_due = now - whole_at_ > Seconds(settings_.full_interval - settings_.interval / 2);
  const bool may_be_brief =
      calm != nullptr && !is_due && users == nvidia_users_ && !needs_nvml(*calm) && !find_unread(*calm);
  auto brief = may_be_brief ? read_briefly(*calm) : std::nullopt;
  was_brief_ = brief.has_value();
  if (brief) return std::move(*brief);
  auto machine = read_machine(settings_);
  whole_at_ = now;
  nvidia_users_ = users;
  if (machine) unchecked_ = machine->unchecked;
  return machine;
}

}  // namespace gpuready
