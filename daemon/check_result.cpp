#include "daemon/check_result.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "daemon/examination.hpp"
#include "daemon/service_client.hpp"
#include "daemon/state_store.hpp"
#include "probe/probe.hpp"
#include "rules/causes.hpp"
#include "rules/health/unexamined.hpp"

namespace gpuready {
namespace {

// Of the service's answer and the probe together. NVML can take most of it to start.
constexpr std::chrono::milliseconds kCheckTimeLimit{1900};

CheckResult result_of(const Health& health) {
  if (!health.healthy) {
    std::string text = health.ids.empty() ? name_of(health.status) : join(health.ids, ", ");
    if (!health.gpus.empty()) text += " on " + listed(health.gpus, 2);
    const CheckStatus status = health.ids.empty() && !health.drain ? CheckStatus::Unknown : CheckStatus::Critical;
    return {status, health.summary.empty() ? text : format("{}: {}", text, health.summary), health};
  }
  if (has(health.warnings, name_of(id::kStateUnreadable))) {
    return {CheckStatus::Unknown,
            format("{}: earlier faults cannot be read from state.json", name_of(id::kStateUnreadable)), health};
  }
  if (!health.warnings.empty())
    return {CheckStatus::Warning, "no fault was seen, but see " + listed(health.warnings), health};
  return {CheckStatus::Ok, health.verified ? "no fault, and a kernel has passed" : "no fault; no kernel has proved it",
          health};
}

// With no service to remember it, a fault would end when the kernel's log wraps. A sound machine gets no file.
void keep_faults(const Report& report, uint64_t probed_at, const ServiceSettings& settings) {
  const Snapshot& machine = report.snapshot;
  HealthState state = machine.state;
  remember(machine, report.faults, probed_at, state);
  const bool record_is_unread = std::ranges::count(report.findings, id::kStateUnreadable, &Finding::id) > 0;
  if (record_is_unread || same_state({state.faults}, {machine.state.faults})) return;
  if (const auto folder = writable_state_folder(settings.state_dir)) {
    static_cast<void>(save_state_as_owner(*folder, machine.system.boot_id.text, state));
  }
}

Result<CheckResult> check_quickly(const ServiceSettings& settings, Instant deadline) {
  ProbeRequest request = settings.probe;
  const auto left = std::chrono::floor<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  request.timeout_ms = std::clamp(static_cast<int>(left.count()), 1, request.timeout_ms);
  const uint64_t probed_at = microseconds_since_boot();
  auto machine = probe_machine(request);
  if (!machine) return machine.error();
  if (settings.as_host) take_as_host(*machine);
  const Unread unread = find_unread(*machine);
  Examination examination{.kernel_tried = true, .in_image = settings.uses_an_image(), .stale_after = Seconds(1)};
  Policy policy = settings.policy();
  if (!settings.image.empty()) policy.require_runtimes.clear();  // The runtimes are in the image, not here.
  judge_into(examination, std::move(*machine), policy);
  if (examination.report) keep_faults(*examination.report, probed_at, settings);
  const Health health = assess(examination, {}, examination.whole_at);
  if (health.healthy && unread) return CheckResult{CheckStatus::Unknown, unread.why};
  if (health.healthy && settings.require_kernel) {
    return CheckResult{CheckStatus::Unknown, "a kernel is required, and no service has a result"};
  }
  return result_of(health);
}

}  // namespace

Result<CheckResult> run_check(const ServiceSettings& settings) {
  const Instant deadline = std::chrono::steady_clock::now() + kCheckTimeLimit;
  const std::optional<Health> health = ask_service(settings);
  if (health && health->status != HealthStatus::Starting) return result_of(*health);
  auto result = check_quickly(settings, deadline);
  if (result) result->provisional = health.has_value();
  return result;
}

std::string one_line(std::string_view text, size_t bytes) {
  std::string line = printable(replace_all(text, "\n", " "));
  if (line.size() <= bytes) return line;
  size_t end = bytes - 3;
  while (end > 0 && (static_cast<unsigned char>(line[end]) & 0xC0) == 0x80) --end;
  return line.substr(0, end) + "...";
}

}  // namespace gpuready
