#include "daemon/examination.hpp"

#include <cmath>

#include "base/format.hpp"
#include "checkup/checkup.hpp"
#include "checkup/folding.hpp"
#include "daemon/drain.hpp"
#include "queries/state_carry.hpp"
#include "rules/health/evidence.hpp"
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

// Leaves the findings that concern these GPUs, and only the part of each that does and that is not silenced.
Findings heeded(Findings findings, const Examination& examination, const Strings& gpus, Instant now, Health& health) {
  const auto is_silent = [&](const std::string& key) {
    const auto silence = examination.silences.find(key);
    return silence != examination.silences.end() && now < silence->second;
  };
  std::erase_if(findings, [&](Finding& finding) {
    if (finding.severity == Severity::Info || !concerns_any(finding, gpus)) return true;
    std::erase_if(finding.gpus, [&](const std::string& gpu) { return !gpus.empty() && !has(gpus, gpu); });
    const std::string id = name_of(finding.id);
    const size_t muted = std::erase_if(finding.gpus, [&](const std::string& gpu) {
      return is_silent(id + ':' + gpu) || is_silent(id + ':' + card_of_id(gpu));
    });
    if (muted > 0 || is_silent(id)) add_once(health.silenced, id);
    return is_silent(id) || (muted > 0 && finding.gpus.empty());
  });
  return findings;
}

void add_faults(const Examination& examination, const Snapshot& machine, Findings faults, Health& health) {
  const auto would_drain = [&](const Finding& fault) { return would_fail_jobs(fault, machine, examination.in_image); };
  for (const Finding& fault : faults) {
    for (const std::string& gpu : fault.gpus) add_once(health.gpus, gpu);
    // A wrong answer that is remembered counts even where it is folded under a hang.
    const auto is_this = [&](const RememberedFault& kept) {
      return kept.finding.id == fault.id && !fault.gpus.empty() && kept.card() == card_with(machine, fault.gpus[0]);
    };
    if (traits_of(fault.id).hard && std::ranges::any_of(machine.state.faults, is_this)) health.hard = true;
  }
  for (const Finding& fault : fold(std::move(faults))) {
    if (health.ids.empty()) health.summary = fault.summary;
    add_once(health.ids, name_of(fault.id));
    if (!would_drain(fault)) continue;
    const bool hard = traits_of(fault.id).hard && !fault.demanded;
    health.hard = health.hard || hard;
    if (!hard && health.cause.empty()) health.cause = name_of(fault.id);
  }
  health.drain = health.hard || !health.cause.empty();
}

// The faults, the warnings and the verdict.
Health findings_on(const Examination& examination, const Report& report, const Strings& gpus, Instant now) {
  Health health;
  add_faults(examination, report.snapshot, heeded(examination.faults, examination, gpus, now, health), health);
  health.lacks_gpus = examination.report && lacks_gpus_or_driver(report.snapshot);
  health.verified =
      gpus.empty() ? examination.verified
                   : std::ranges::all_of(gpus, [&](const std::string& gpu) { return is_proven(report.snapshot, gpu); });
  health.verdict = health.verified ? Verdict::Ready : Verdict::Unverified;
  Findings alarms;
  for (const Finding& finding : report.findings) {
    if (finding.severity == Severity::Info || !concerns_any(finding, gpus)) continue;
    if (finding.severity == Severity::Error) health.verdict = Verdict::NotReady;
    if (!has(health.ids, name_of(finding.id))) alarms.push_back({finding.id, finding.severity, finding.gpus});
  }
  for (const Finding& finding : heeded(std::move(alarms), examination, gpus, now, health)) {
    add_once(health.warnings, name_of(finding.id));
  }
  return health;
}

GpuStatus status_of_gpus(const Examination& examination, const Gpu& first, const Strings& ids, Instant now) {
  GpuStatus status{.gpu = first,
                   .health = assess(examination, ids, now),
                   .lost = !examination.report || examination.report->snapshot.gpu(first.id) == nullptr,
                   .kernel_deferred = std::ranges::find_first_of(ids, examination.deferred) != ids.end(),
                   .last_pass = INT64_MAX,
                   .ids = ids};
  for (const std::string& id : ids) {
    const auto pass = examination.last_pass.find(id);
    status.last_pass = pass == examination.last_pass.end() ? std::nullopt : std::min(status.last_pass, {pass->second});
  }
  return status;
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
    if (!is_missed(memory) || std::ranges::count(machine.gpus, card, &Gpu::card) > 0) continue;
    gpus.push_back(
        {.id = card, .index = static_cast<int>(gpus.size()), .pci = card, .name = memory.name, .uuid = memory.uuid});
  }
  return gpus;
}

Health assess(const Examination& examination, const Strings& gpus, Instant now) {
  static const Report kNoReport;
  const Report& report = examination.report ? *examination.report : kNoReport;
  const Snapshot& machine = report.snapshot;
  Health health = findings_on(examination, report, gpus, now);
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
    if (health.drain) health.cause = name_of(health.status);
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

Strings runnable_gpus(const Snapshot& machine, const Strings& gpus) {
  Strings runnable;
  for (const Gpu* gpu : machine.bound_gpus()) {
    if (!machine.withheld(*gpu) && (gpus.empty() || has(gpus, gpu->id))) runnable.push_back(gpu->id);
  }
  return runnable;
}

std::optional<Health> assess_fresh(const Examination& examination, const Strings& gpus, uint64_t asked_at,
                                   Instant now) {
  if (!examination.report || examination.probe_began < asked_at) return std::nullopt;
  const Snapshot& machine = examination.report->snapshot;
  Health health = assess(examination, gpus, now);
  for (const std::string& gpu : runnable_gpus(machine, gpus)) {
    const auto last = examination.kernels.find(gpu);
    if (last == examination.kernels.end() || last->second.began_at < asked_at) return std::nullopt;
    // A GPU that had no room for the kernel keeps its older pass.
    if (is_proven(machine, gpu) && !last->second.passed) health.verified = false;
  }
  return health;
}

std::vector<GpuStatus> assess_cards(const Examination& examination, Instant now) {
  std::vector<GpuStatus> cards;
  if (!examination.report) return cards;
  const Snapshot& machine = examination.report->snapshot;
  Strings done;
  for (const Gpu& gpu : known_gpus(machine)) {
    if (has(done, gpu.card())) continue;
    done.push_back(gpu.card());
    cards.push_back(status_of_gpus(examination, gpu, gpu_ids_on(machine, gpu.card()), now));
  }
  return cards;
}

ServiceStatus status_of(const Examination& examination, Instant now) {
  ServiceStatus status{.health = assess(examination, {}, now),
                       .cards = assess_cards(examination, now),
                       .events = *examination.events,
                       .held_back = examination.held_back,
                       .checks = examination.checks,
                       .kernel_runs = examination.kernel_runs};
  if (!examination.report) return status;
  status.report = &*examination.report;
  for (const Gpu& gpu : known_gpus(status.report->snapshot)) {
    status.gpus.push_back(status_of_gpus(examination, gpu, {gpu.id}, now));
  }
  return status;
}

}  // namespace gpuready
