#include "daemon/examiner.hpp"

#include "queries/state_carry.hpp"
#include "queries/state_merge.hpp"

namespace gpuready {
namespace {

constexpr std::chrono::microseconds kLately = std::chrono::minutes(2);

void add_jobs(const Snapshot& machine, Instant seen_at, Examination& next) {
  for (const Gpu& gpu : machine.gpus) {
    const CardHealth* card = machine.health.card(gpu.card());
    if (card == nullptr || card->jobs.empty()) continue;
    CardJobs& jobs = next.jobs.try_emplace(gpu.card(), CardJobs{.seen_at = seen_at}).first->second;
    for (const Private& job : card->jobs) add_once(jobs.names, job);
  }
}

// An epilog's kernel finds its fault some checks after the job has ended.
void recall_jobs(const Snapshot& machine, const Examination& previous, Instant now, Examination& next) {
  add_jobs(machine, now, next);
  for (const auto& [card, jobs] : previous.jobs) {
    if (now - jobs.seen_at <= kLately) next.jobs.emplace(card, jobs);
  }
  if (previous.report) add_jobs(previous.report->snapshot, previous.probed_at, next);
}

bool logged_lately(const Snapshot& machine, const std::string& card, const Moment& now) {
  return std::ranges::any_of(machine.kernel_log.events, [&](const LogLine& line) {
    return line.card == card && line.microseconds + kLately.count() > now.since_boot;
  });
}

void take_terms(const HealthState& state, const Moment& now, Examination& examination) {
  constexpr int64_t kLongestTerm = std::chrono::seconds(std::chrono::years(10)).count();
  for (const auto& [key, term] : state.silences) {
    if (term.until <= now.since_1970) continue;
    examination.silences[key] = now.instant + std::chrono::seconds(std::min(term.until - now.since_1970, kLongestTerm));
  }
  for (const auto& [cause, term] : state.held_back) {
    if (term.until > now.since_1970) examination.held_back = cause;
  }
}

// The memory itself makes some faults, and makes others last longer.
bool has_new_fault(const HealthState& before, const HealthState& after) {
  return std::ranges::any_of(after.faults, [&](const RememberedFault& fault) {
    return std::ranges::none_of(before.faults, [&](const RememberedFault& old) {
      return old.finding.id == fault.finding.id && old.card() == fault.card() && old.lasting() == fault.lasting();
    });
  });
}

}  // namespace

Seconds stale_after(const ServiceSettings& settings) {
  return Seconds(2 * settings.interval + 1) + settings.probe.timeout();
}

Examiner::Examiner(const ServiceSettings& settings)
    : settings_(settings),
      schedule_(Seconds(settings.interval), Seconds(settings.kernel_interval), settings.runs_kernel_elsewhere()) {}

Examination Examiner::blank(Instant now) const {
  return {.require_kernel = settings_.require_kernel,
          .in_image = settings_.uses_an_image(),
          .whole_at = now,
          .stale_after = stale_after(settings_)};
}

Examination Examiner::examine(Snapshot machine, const Moment& probed, std::optional<KernelRun>& ended,
                              const Examination& previous) {
  // A probe that did not get as far as the GPUs says nothing, so the last result stands and grows stale.
  if (!machine.checked("gpus")) {
    Examination same = previous;
    same.unread = {find_unread(machine).why,
                   previous.report ? ids_of(previous.report->snapshot.bound_gpus()) : Strings{}};
    ++same.unread_in_a_row;
    return same;
  }
  Examination next = blank(previous.whole_at);
  next.kernel_tried = previous.kernel_tried;
  next.probed_at = probed.instant;
  next.probe_began = probed.since_boot;
  next.unread = find_unread(machine);
  next.unread_in_a_row = next.unread ? previous.unread_in_a_row + 1 : 0;
  if (!next.unread) next.whole_at = probed.instant;
  next.last_pass = previous.last_pass;
  std::erase_if(next.last_pass, [&](const auto& pass) { return machine.gpu(pass.first) == nullptr; });
  next.kernels = previous.kernels;
  next.checks = previous.checks + 1;
  next.kernel_runs = previous.kernel_runs;
  recall_jobs(machine, previous, probed.instant, next);
  // What the first check finds may be far older than the jobs that it finds.
  std::erase_if(next.jobs,
                [&](const auto& card) { return !previous.report && !logged_lately(machine, card.first, probed); });

  follow_cards(machine.gpus, state_);
  merge_state(state_, machine.state);
  take_terms(machine.state, probed, next);
  if (auto run = std::exchange(ended, std::nullopt)) take_kernel(std::move(*run), probed, machine, next);
  schedule_.apply(machine);
  judge_into(next, std::move(machine), settings_.policy());
  if (!next.report) return next;
  Snapshot& judged = next.report->snapshot;
  state_ = judged.state;
  remember(judged, next.faults, {probed, schedule_.result_times()}, state_);
  if (has_new_fault(judged.state, state_)) {
    judged.state = state_;
    judge_into(next, std::move(judged), settings_.policy());
  }
  // A fault whose evidence could not be read has not ended.
  if (next.unread && next.faults.empty()) next.faults = previous.faults;
  return next;
}

void Examiner::take_kernel(KernelRun run, const Moment& probed, Snapshot& machine, Examination& next) {
  const std::optional<uint64_t> log_position = run.log_position;
  for (const std::string& gpu : run.gpus) next.kernels[gpu] = {.began_at = run.began_at};
  const Strings passed = schedule_.end(std::move(run), machine);
  for (const std::string& gpu : passed) {
    next.last_pass[gpu] = probed.since_1970;
    next.kernels[gpu].passed = true;
  }
  remember_passes(machine, passed, log_position, machine.state);
  next.kernel_tried = true;
  ++next.kernel_runs;
}

std::optional<KernelRun> Examiner::plan_kernel(Examination& examination, const KernelRequests& requests,
                                               bool must_wait) {
  const KernelSchedule::Choice choice = schedule_.choose(examination, requests, examination.probed_at);
  defer(examination, choice.deferred, settings_.policy());
  if (must_wait) return std::nullopt;
  if (!choice.now.empty()) return schedule_.begin(examination, choice.now, examination.probed_at);
  if (!examination.unread) examination.kernel_tried = true;
  return std::nullopt;
}

}  // namespace gpuready
