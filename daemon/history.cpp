#include "daemon/history.hpp"

#include <unistd.h>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "queries/log_events.hpp"

namespace gpuready {
namespace {

constexpr size_t kEventLimit = 200;
// A storm of one application's page faults must not push the faults out.
constexpr size_t kLogEventLimit = 100;

using ServiceEvents = std::vector<ServiceEvent>;

void compare_gpus(const Snapshot& from, const Snapshot& to, ServiceEventKind kind, ServiceEvents& events) {
  for (const Gpu& gpu : to.gpus) {
    if (from.gpu(gpu.id) != nullptr) continue;
    const char* verb = kind == ServiceEventKind::GpuAdded ? "has appeared" : "is no longer listed";
    events.push_back({.kind = kind, .gpus = {gpu.id}, .text = format("{} {}.", gpu.name, verb)});
  }
}

void compare_logs(const KernelLog& before, const KernelLog& after, ServiceEvents& events) {
  for (const LogEvent& record : log_events(after)) {
    if (record.sequence <= before.last_sequence || record.kind == EventKind::Started) continue;
    const bool harmless = record.kind == EventKind::Notice || record.kind == EventKind::ApplicationFault ||
                          record.kind == EventKind::ResetSucceeded;
    events.push_back({.kind = ServiceEventKind::KernelLog,
                      .severity = harmless ? Severity::Info : Severity::Warning,
                      .id = name_of(record.kind),
                      .gpus = record.card.empty() ? Strings{} : Strings{record.card},
                      .text = record.text});
  }
}

// The findings of `to` that `from` lacks, with only the GPUs for which it lacks them.
void compare_findings(const Findings& from, const Findings& to, ServiceEventKind kind, ServiceEvents& events) {
  for (const Finding& finding : to) {
    if (finding.severity == Severity::Info) continue;
    Strings gpus = finding.gpus;
    bool known = false;
    for (const Finding& other : from) {
      if (other.id != finding.id || other.severity != finding.severity) continue;
      std::erase_if(gpus, [&](const std::string& gpu) { return has(other.gpus, gpu); });
      known = gpus.empty();
    }
    if (known) continue;
    events.push_back({.kind = kind,
                      .severity = kind == ServiceEventKind::Raised ? finding.severity : Severity::Info,
                      .id = name_of(finding.id),
                      .gpus = gpus,
                      .text = finding.summary});
  }
}

void compare_passes(const Examination& previous, const Examination& next, ServiceEvents& events) {
  Strings gpus;
  for (const auto& pass : next.last_pass) {
    const bool was_faulty = std::ranges::any_of(previous.faults, [&](const Finding& fault) {
      return concerns(fault, pass.first) && std::ranges::count(next.faults, fault.id, &Finding::id) == 0;
    });
    const auto earlier = previous.last_pass.find(pass.first);
    // A pass is news only the first time, and when a fault ends with it.
    if (earlier == previous.last_pass.end() || (was_faulty && earlier->second != pass.second))
      gpus.push_back(pass.first);
  }
  if (!gpus.empty())
    events.push_back({.kind = ServiceEventKind::KernelRun, .id = "passed", .gpus = gpus, .text = "The kernel passed."});
}

void compare_health(const Examination& previous, const Examination& next, Instant now, ServiceEvents& events) {
  const Health health = assess(next, {}, now);
  if (health.status == previous.recorded_status) return;
  events.push_back({.severity = health.healthy ? Severity::Info : Severity::Error,
                    .id = name_of(health.status),
                    .text = health.healthy       ? "The machine is healthy."
                            : health.ids.empty() ? health.summary
                                                 : format("The machine is unhealthy: {}.", listed(health.ids))});
}

void drop_old_events(ServiceEvents& events) {
  auto excess =
      std::ranges::count(events, ServiceEventKind::KernelLog, &ServiceEvent::kind) - std::ptrdiff_t{kLogEventLimit};
  std::erase_if(events,
                [&](const ServiceEvent& event) { return event.kind == ServiceEventKind::KernelLog && excess-- > 0; });
  if (events.size() > kEventLimit) events.erase(events.begin(), events.end() - kEventLimit);
}

}  // namespace

void log_line(std::string_view text) {
  static_cast<void>(write_all(STDERR_FILENO, "gpuready: " + printable(text) + '\n'));
}

void record_changes(const Examination& previous, Examination& next, Instant now) {
  static const Report kNothing;
  const Report& before = previous.report ? *previous.report : kNothing;
  const Report& after = next.report ? *next.report : kNothing;
  ServiceEvents news;
  if (previous.report) {
    compare_gpus(after.snapshot, before.snapshot, ServiceEventKind::GpuRemoved, news);
    compare_gpus(before.snapshot, after.snapshot, ServiceEventKind::GpuAdded, news);
  }
  compare_logs(before.snapshot.kernel_log, after.snapshot.kernel_log, news);
  compare_passes(previous, next, news);
  compare_findings(after.findings, before.findings, ServiceEventKind::Resolved, news);
  compare_findings(before.findings, after.findings, ServiceEventKind::Raised, news);
  compare_health(previous, next, now, news);
  next.recorded_status = assess(next, {}, now).status;
  next.events = previous.events;
  for (ServiceEvent& event : news) {
    event.number = next.events.empty() ? 1 : next.events.back().number + 1;
    event.time = utc_now();
    // The kernel's log has its own records already.
    if (event.kind != ServiceEventKind::KernelLog) {
      log_line(format("{}{}{}: {}", name_of(event.kind), event.id.empty() ? "" : ' ' + event.id,
                      event.gpus.empty() ? "" : " on " + listed(event.gpus), event.text));
    }
    next.events.push_back(std::move(event));
  }
  drop_old_events(next.events);
}

}  // namespace gpuready
