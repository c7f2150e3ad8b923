#include "daemon/examination.hpp"

#include <cmath>

#include "base/format.hpp"
#include "checkup/checkup.hpp"
#include "checkup/folding.hpp"
#include "daemon/drain.hpp"
#include "rules/health/unexamined.hpp"

namespace gpuready {
namespace {

// One read may be slow because of a reset that then succeeds.
constexpr int kUnreadProbeLimit = 2;

bool is_proven(const Snapshot& machine, const std::string& gpu) {
  return std::ranges::any_of(machine.smoke, [&](const SmokeResult& row) { return row.gpu == gpu && row.proves_gpu(); });
}

bool concerns_any(const Finding& finding, const Strings& gpus) {
  return gpus.empty() || std::ranges::any_of(gpus, [&](const std::string& gpu) { return concerns(finding, gpu); });
}

// A slow folder or user database says nothing of the GPUs.
bool is_stuck_gpu_read(const Unchecked& gap) {
  static const Strings kSubjects = words("gpus kfd nodes health nvml sensors platform /sys/ /dev/ /proc/driver/");
  return (gap.reason == Reason::TimedOut || gap.reason == Reason::Crashed) && starts_with_any(gap.what, kSubjects);
}

// The faults, the warnings and the verdict.
Health findings_on(const Examination& examination, const Report& report, const Strings& gpus) {
  Health health;
  Findings faults = examination.faults;
  std::erase_if(faults, [&](const Finding& fault) { return !concerns_any(fault, gpus); });
  for (Finding& fault : faults) {
    std::erase_if(fault.gpus, [&](const std::string& gpu) { return !gpus.empty() && !has(gpus, gpu); });
    for (const std::string& gpu : fault.gpus) add_once(health.gpus, gpu);
  }
  for (const Finding& fault : fold(std::move(faults))) {
    if (health.ids.empty()) health.summary = fault.summary;
    add_once(health.ids, name_of(fault.id));
    health.drain = health.drain || would_fail_jobs(fault, report.snapshot, examination.in_image);
  }
  health.lacks_gpus = examination.report && lacks_gpus_or_driver(report.snapshot);
  health.verified =
      gpus.empty() ? examination.verified
                   : std::ranges::all_of(gpus, [&](const std::string& gpu) { return is_proven(report.snapshot, gpu); });
  health.verdict = health.verified ? Verdict::Ready : Verdict::Unverified;
  for (const Finding& finding : report.findings) {
    if (finding.severity == Severity::Info || !concerns_any(finding, gpus)) continue;
    if (finding.severity == Severity::Error) health.verdict = Verdict::NotReady;
    if (!has(health.ids, name_of(finding.id))) add_once(health.warnings, name_of(finding.id));
  }
  return health;
}

}  // namespace

void judge_into(Examination& examination, Snapshot machine, const Policy& policy) {
  const Findings unexamined = unexamined_parts(machine);
  const Report& report = examination.report.emplace(judge(std::move(machine), policy, unexamined));
  examination.faults = report.faults;
  examination.verified = all_gpus_proven(report.snapshot);
}

void defer(Examination& examination, Strings gpus, const Policy& policy) {
  examination.deferred = std::move(gpus);
  if (!examination.report) return;
  const Snapshot& machine = examination.report->snapshot;
  examination.excused = examination.deferred;
  std::erase_if(examination.excused, [&](const std::string& id) {
    const Gpu* gpu = machine.gpu(id);
    const auto memory = gpu == nullptr ? machine.state.cards.end() : machine.state.cards.find(gpu->card());
    return memory == machine.state.cards.end() || !memory->second.has_passed;
  });
  const bool nothing_to_prove = machine.gpus.empty() && policy.expect_gpus == 0;
  examination.accounted_for = nothing_to_prove || all_gpus_proven(machine, examination.excused);
}

Unread find_unread(const Snapshot& machine) {
  Unread unread;
  const auto add = [&](const std::string& why, const Strings& gpus) {
    if (!unread) unread.why = why;
    unread.in_driver = unread.in_driver || !gpus.empty();
    for (const Gpu& gpu : machine.gpus) {
      if (gpus.empty() || has(gpus, gpu.id)) add_once(unread.gpus, gpu.id);
    }
  };
  for (const Node& node : machine.nodes) {
    if (node.required && node.open == "timed-out") add(format("opening {} timed out", node.path), node.gpus);
  }
  for (const Unchecked& gap : machine.unchecked) {
    if (!is_stuck_gpu_read(gap)) continue;
    Strings gpus;
    for (const Gpu& gpu : machine.gpus) {
      if (contains(gap.what, gpu.card())) gpus.push_back(gpu.id);
    }
    add(contains(gap.why, gap.what) ? gap.why : format("{}: {}", gap.what, gap.why), gpus);
    unread.in_driver = unread.in_driver || gap.what == "nvml" || gap.what == "kfd";
  }
  return unread;
}

void take_as_host(Snapshot& machine) {
  machine.system.container = ContainerKind::None;
  machine.install.repositories.clear();  // The repositories are the image's, and need not suit the host's release.
}

bool concerns(const Finding& finding, const std::string& gpu) { return finding.gpus.empty() || has(finding.gpus, gpu); }

std::vector<Gpu> known_gpus(const Snapshot& machine) {
  std::vector<Gpu> gpus = machine.gpus;
  for (const auto& [card, memory] : machine.state.cards) {
    if (!memory.seen || std::ranges::count(machine.gpus, card, &Gpu::card) > 0) continue;
    gpus.push_back({.id = card, .index = static_cast<int>(gpus.size()), .pci = card, .name = memory.name});
  }
  return gpus;
}

Health assess(const Examination& examination, const Strings& gpus, Instant now) {
  static const Report kNoReport;
  const Report& report = examination.report ? *examination.report : kNoReport;
  const Snapshot& machine = report.snapshot;
  Health health = findings_on(examination, report, gpus);
  const bool missed = gpus.empty() || std::ranges::any_of(gpus, [&](const std::string& gpu) {
                        return has(examination.unread.gpus, gpu);
                      });
  const Seconds age = now - (missed ? examination.whole_at : examination.probed_at);
  health.age_seconds = std::max(0.0, std::round(age.count() * 10) / 10);
  const bool accounted_for = gpus.empty() ? examination.accounted_for : std::ranges::all_of(gpus, [&](const auto& gpu) {
    return is_proven(machine, gpu) || has(examination.excused, gpu);
  });
  if (!health.ids.empty()) {
    health.status = HealthStatus::Unhealthy;
  } else if (age > examination.stale_after || (missed && examination.unread_in_a_row >= kUnreadProbeLimit)) {
    health.status = HealthStatus::Stale;
    health.drain = missed && examination.unread.in_driver && examination.unread_in_a_row >= kUnreadProbeLimit;
    health.summary = format("No whole check has ended for {:.0f} s{}.", age.count(),
                            examination.unread ? ": " + examination.unread.why : "");
  } else if (!examination.kernel_tried) {
    health.summary = format("The first {} has not ended yet.", examination.report ? "kernel" : "check");
  } else if (examination.require_kernel && !accounted_for) {
    health.status = HealthStatus::Unverified;
    health.summary = "A kernel is required, and has not passed on every GPU in this boot.";
  } else {
    health.status = HealthStatus::Healthy;
    health.healthy = true;
  }
  return health;
}

ServiceStatus status_of(const Examination& examination, Instant now) {
  ServiceStatus status{.health = assess(examination, {}, now),
                       .events = examination.events,
                       .checks = examination.checks,
                       .kernel_runs = examination.kernel_runs};
  if (!examination.report) return status;
  status.report = &*examination.report;
  for (const Gpu& gpu : known_gpus(status.report->snapshot)) {
    const auto pass = examination.last_pass.find(gpu.id);
    status.gpus.push_back({gpu, assess(examination, {gpu.id}, now), status.report->snapshot.gpu(gpu.id) == nullptr,
                           has(examination.deferred, gpu.id),
                           pass == examination.last_pass.end() ? std::nullopt : std::optional(pass->second)});
  }
  return status;
}

}  // namespace gpuready
