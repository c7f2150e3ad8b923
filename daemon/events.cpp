#include "daemon/events.hpp"

#include "base/format.hpp"
#include "base/version.hpp"
#include "queries/log_events.hpp"
#include "queries/selector.hpp"
#include "rules/health/evidence.hpp"

namespace gpuready {
namespace {

void compare_gpus(const Snapshot& from, const Snapshot& to, ServiceEventKind kind, ServiceEvents& events) {
  const char* verb = kind == ServiceEventKind::GpuAdded ? "has appeared" : "is no longer listed";
  for (const Gpu* card : one_per_card(to)) {
    Strings gpus = gpu_ids_on(to, card->card());
    std::erase_if(gpus, [&](const std::string& id) { return from.gpu(id) != nullptr; });
    if (!gpus.empty())
      events.push_back({.kind = kind, .gpus = by_card(to, gpus), .text = format("{} {}.", card->name, verb)});
  }
}

void compare_logs(std::optional<uint64_t> told_through, const KernelLog& after, ServiceEvents& events) {
  for (const LogEvent& record : log_events(after)) {
    if (record.sequence <= told_through || record.kind == EventKind::Started) continue;
    const bool harmless = record.kind == EventKind::Notice || record.kind == EventKind::ApplicationFault ||
                          record.kind == EventKind::ResetSucceeded;
    events.push_back({.kind = ServiceEventKind::KernelLog,
                      .severity = harmless ? Severity::Info : Severity::Warning,
                      .id = name_of(record.kind),
                      .gpus = record.card.empty() ? Strings{} : Strings{record.card},
                      .text = record.text,
                      .log_sequence = record.sequence});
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

void compare_silences(const Examination& previous, const Examination& next, const Moment& now, ServiceEvents& events) {
  for (const auto& [key, end] : next.silences) {
    const auto old = previous.silences.find(key);
    if (old != previous.silences.end() && std::chrono::abs(old->second - end) < std::chrono::seconds(2)) continue;
    const FindingChoice choice = parse_finding_choice(key);
    const int64_t until = now.since_1970 + std::chrono::round<std::chrono::seconds>(end - now.instant).count();
    events.push_back({.kind = ServiceEventKind::Silenced,
                      .id = choice.id,
                      .gpus = choice.selector ? Strings{*choice.selector} : Strings{},
                      .text = format("{} is silenced until {}.", choice.id, utc_timestamp(until))});
  }
}

std::optional<uint64_t> last_told_record(const ServiceEvents& history, const std::string& boot) {
  std::optional<uint64_t> last;
  for (const ServiceEvent& event : history) {
    if (event.boot == boot) last = std::max(last, event.log_sequence);
  }
  return last;
}

bool was_raised_in_this_boot(const ServiceEvent& news, const ServiceEvents& history) {
  for (auto event = history.rbegin(); event != history.rend() && event->boot == news.boot; ++event) {
    const bool of_finding = event->kind == ServiceEventKind::Raised || event->kind == ServiceEventKind::Resolved;
    if (of_finding && event->id == news.id && event->gpus == news.gpus) return event->kind == news.kind;
  }
  return false;
}

void name_cards_and_jobs(const Examination& next, const Snapshot& machine, ServiceEvent& event) {
  event.gpus = by_card(machine, event.gpus);
  const std::vector<Gpu> known = known_gpus(machine);
  for (const std::string& gpu : event.gpus) {
    const auto card = std::ranges::find(known, card_of_id(gpu), &Gpu::card);
    if (card != known.end() && !card->identity().empty()) add_once(event.uuids, card->identity());
  }
  const bool is_of_any_card = event.gpus.empty() && event.severity != Severity::Info;
  for (const auto& [card, jobs] : next.jobs) {
    if (!is_of_any_card && std::ranges::count(event.gpus, card, card_of_id) == 0) continue;
    for (const Private& job : jobs.names) add_once(event.jobs, job.text);
  }
}

}  // namespace

ServiceEvents events_between(const Examination& previous, const Examination& next, const Moment& now) {
  static const Report kNothing;
  const Report& before = previous.report ? *previous.report : kNothing;
  const Report& after = next.report ? *next.report : kNothing;
  const ServiceEvents& history = *previous.events;
  const std::string& boot = after.snapshot.system.boot_id.text;
  ServiceEvents news;
  if (previous.report) {
    compare_gpus(after.snapshot, before.snapshot, ServiceEventKind::GpuRemoved, news);
    compare_gpus(before.snapshot, after.snapshot, ServiceEventKind::GpuAdded, news);
    compare_silences(previous, next, now, news);
  } else if (next.report) {
    const bool rebooted = !history.empty() && history.back().boot != boot;
    news.push_back(
        {.kind = ServiceEventKind::Started,
         .id = rebooted ? "reboot" : "start",
         .text = format("Version {} has started{}.", product_version(), rebooted ? ", after a reboot" : "")});
  }
  const std::optional<uint64_t> read_through = before.snapshot.kernel_log.last_sequence;
  compare_logs(read_through ? read_through : last_told_record(history, boot), after.snapshot.kernel_log, news);
  compare_passes(previous, next, news);
  compare_findings(after.findings, before.findings, ServiceEventKind::Resolved, news);
  compare_findings(before.findings, after.findings, ServiceEventKind::Raised, news);
  compare_health(previous, next, now.instant, news);
  for (ServiceEvent& event : news) {
    event.time = utc_timestamp(now.since_1970);
    event.boot = next.report || history.empty() ? boot : history.back().boot;
    name_cards_and_jobs(next, after.snapshot, event);
  }
  std::erase_if(news, [&](const ServiceEvent& event) {
    return !previous.report && event.kind == ServiceEventKind::Raised && was_raised_in_this_boot(event, history);
  });
  return news;
}

bool is_about(const ServiceEvent& event, const Gpu& gpu) {
  if (!event.uuids.empty() && !gpu.identity().empty()) return has(event.uuids, gpu.identity());
  return std::ranges::count(event.gpus, gpu.card(), card_of_id) > 0;
}

}  // namespace gpuready
