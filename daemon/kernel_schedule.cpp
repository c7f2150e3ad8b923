#include "daemon/kernel_schedule.hpp"

#include "queries/load.hpp"
#include "queries/log_events.hpp"
#include "rules/smoke/rows.hpp"
#include "rules/state/state.hpp"
#include "rules/topic.hpp"

namespace gpuready {
namespace {

// Whether the kernel's own result decides this finding.
bool ends_with_a_pass(const Finding& finding) {
  const Area area = traits_of(finding.id).area;
  const Lasts lasts = lasts_of(finding);
  return lasts == Lasts::UntilKernelPasses || (lasts == Lasts::WhileSeen && (area == Area::Smoke || area == Area::Icd));
}

uint64_t cleared_at(const Snapshot& machine, const Gpu& gpu) {
  const auto memory = machine.state.cards.find(gpu.card());
  return memory == machine.state.cards.end() ? 0 : memory->second.cleared_at;
}

// Not by the count of processes, which may still include the worker that has just failed.
bool is_full(const Snapshot& machine, const Gpu* gpu) {
  const CardHealth* health = gpu == nullptr ? nullptr : machine.health.card(gpu->card());
  return health != nullptr && health->memory_total && health->memory_used > *health->memory_total / 10 * 9;
}

bool has_runtime(const Snapshot& machine) {
  const auto computes = [](const Runtime& runtime) {
    return runtime.name != Api::OpenCl && runtime.name != Api::Vulkan;
  };
  return !machine.icds.empty() || !machine.vulkan_drivers.empty() || std::ranges::any_of(machine.runtimes, computes);
}

// Exhausted memory says that a job is there, and nothing about the GPU.
bool found_no_room(const Snapshot& machine, const SmokeResult& row) {
  return row.cause == SmokeCause::OutOfMemory || (row.cause == SmokeCause::Busy && !refused_while_idle(machine, row));
}

Strings crowded_gpus(const Snapshot& machine, const std::vector<SmokeResult>& rows) {
  Strings crowded;
  for (const SmokeResult& row : rows) {
    // On a full GPU, runtimes also fail with errors that do not say so.
    const bool lost_to_job = row.cause == SmokeCause::Error && row.stage >= Stage::Context &&
                             row.stage <= Stage::Upload && is_full(machine, machine.gpu(row.gpu));
    if (found_no_room(machine, row) || lost_to_job) add_once(crowded, row.gpu);
  }
  return crowded;
}

bool hung_since(const Snapshot& machine, const Gpu& gpu, std::optional<uint64_t> position) {
  return std::ranges::any_of(log_events(machine.kernel_log, gpu.card()),
                             [&](const LogEvent& event) { return is_soft_event(event) && event.sequence > position; });
}

}  // namespace

void KernelSchedule::apply(Snapshot& machine) {
  std::erase_if(attempts_, [&](const auto& attempt) { return machine.gpu(attempt.first) == nullptr; });
  std::erase_if(rows_, [&](const SmokeResult& row) {
    if (row.gpu.empty()) return false;
    const Gpu* gpu = machine.gpu(row.gpu);
    // A pass from before a hang proves nothing.
    return gpu == nullptr || (row.proves_gpu() && hung_since(machine, *gpu, attempts_[row.gpu].passed_after));
  });
  machine.smoke = rows_;
  machine.quick = !tried_;
  if (in_image_) {
    const ImageSoftware software = software_.value_or(ImageSoftware{});
    machine.runtimes = software.runtimes;
    machine.icds = software.icds;
    machine.vulkan_drivers = software.vulkan_drivers;
    for (const auto& [name, value] : software.overrides) machine.subject.environment[name] = value;
    if (!tried_) machine.unchecked.push_back({.what = "runtimes", .why = "the image has not been started yet"});
  }
  if (!failure_.empty()) machine.unchecked.push_back({.what = "kernel", .why = failure_});
}

std::string KernelSchedule::circumstances_of(const Examination& examination, const Gpu& gpu) const {
  const Snapshot& machine = examination.report->snapshot;
  Strings parts = {std::to_string(cleared_at(machine, gpu))};
  for (const Finding& fault : examination.faults) {
    if (concerns(fault, gpu.id) && !ends_with_a_pass(fault) && !is_kernels_fault(fault.id))
      parts.push_back(name_of(fault.id));
  }
  for (const LogEvent& event : log_events(machine.kernel_log, gpu.card())) {
    const bool upset = is_soft_event(event) || event.kind == EventKind::ResetSucceeded;
    if (upset) parts.push_back(std::to_string(event.sequence));
  }
  if (!in_image_) {
    for (const Runtime& runtime : machine.runtimes) parts.push_back(runtime.path);
    for (const Icd& icd : machine.icds) parts.push_back(icd.path);
  }
  return join(parts, "\n");
}

bool KernelSchedule::is_due(const Examination& examination, const Gpu& gpu, Instant now) const {
  const auto attempt = attempts_.find(gpu.id);
  if (attempt == attempts_.end() || attempt->second.circumstances != circumstances_of(examination, gpu)) return true;
  const Health health = assess(examination, {gpu.id}, now);
  const bool unhealthy =
      !health.ids.empty() || (examination.require_kernel && !examination.verified && !health.verified);
  if (gpu.asleep && !unhealthy) return false;
  const bool is_unsettled = std::ranges::any_of(rows_, [&](const SmokeResult& row) {
    return row.gpu == gpu.id && (row.cause == SmokeCause::Busy || row.waited_for_files());
  });
  const bool in_doubt = unhealthy || is_unsettled || attempt->second.crowded_out || !failure_.empty();
  // Containers that are stuck in the driver must not pile up.
  const Seconds wait = in_doubt && !attempt->second.left_stuck ? retry_ : period_;
  // Probes take varying time, and a run must not slip a whole interval for that.
  return now - attempt->second.began >= wait - retry_ / 2;
}

bool KernelSchedule::waits_for_job(const Examination& examination, const Gpu& gpu) const {
  const Snapshot& machine = examination.report->snapshot;
  // Only a kernel can show that a hung GPU has recovered. And with no runtime, waiting would hide that none can run.
  const bool cleared_since = attempts_.contains(gpu.id) && attempts_.at(gpu.id).result_at < cleared_at(machine, gpu);
  const bool needs_proof = std::ranges::any_of(examination.faults, [&](const Finding& fault) {
    return concerns(fault, gpu.id) && (ends_with_a_pass(fault) || (cleared_since && is_kernels_fault(fault.id)));
  });
  const CardHealth* known = machine.health.card(gpu.card());
  if (needs_proof || known == nullptr || (!in_image_ && !has_runtime(machine))) return false;
  // A hung GPU looks busy too, so load alone counts only where processes cannot be seen, and never the first time.
  CardHealth health = *known;
  if (health.processes || !attempts_.contains(gpu.id)) health.busy_percent.reset();
  return held_by_job(health);
}

KernelSchedule::Choice KernelSchedule::choose(const Examination& examination, const KernelRequests& requests,
                                              Instant now) {
  Choice choice;
  if (!examination.report) return choice;
  const Snapshot& machine = examination.report->snapshot;
  for (const Gpu* gpu : machine.bound_gpus()) {
    if (machine.withheld(*gpu)) continue;
    const auto request = requests.find(gpu->id);
    const bool asked =
        request != requests.end() && (!attempts_.contains(gpu->id) || attempts_.at(gpu->id).began_at < request->second);
    const bool due = asked || is_due(examination, *gpu, now);
    const bool waits = due && !asked && waits_for_job(examination, *gpu);
    if (waits) add_once(waiting_, gpu->id);
    if (!due && !has(running_, gpu->id)) std::erase(waiting_, gpu->id);
    const bool crowded_out = attempts_.contains(gpu->id) && attempts_.at(gpu->id).crowded_out;
    if (has(waiting_, gpu->id) || crowded_out) choice.deferred.push_back(gpu->id);
    if (due && !waits) choice.now.push_back(gpu->id);
  }
  return choice;
}

KernelRun KernelSchedule::begin(const Examination& examination, const Strings& gpus, Instant now) {
  if (!examination.report) return {};
  const Snapshot& machine = examination.report->snapshot;
  for (const Gpu& gpu : machine.gpus) {
    if (!has(gpus, gpu.id)) continue;
    attempts_[gpu.id].began = now;
    attempts_[gpu.id].began_at = examination.probe_began;
    attempts_[gpu.id].circumstances = circumstances_of(examination, gpu);
  }
  running_ = gpus;
  return {.gpus = gpus, .log_position = machine.kernel_log.last_sequence, .began_at = examination.probe_began};
}

std::map<std::string, uint64_t> KernelSchedule::result_times() const {
  std::map<std::string, uint64_t> times;
  for (const SmokeResult& row : rows_) {
    if (attempts_.contains(row.gpu)) times[row.gpu] = attempts_.at(row.gpu).result_at;
  }
  return times;
}

Strings KernelSchedule::end(KernelRun run, const Snapshot& machine) {
  tried_ = true;
  for (const std::string& gpu : std::exchange(running_, {})) std::erase(waiting_, gpu);
  failure_ = run.failure;
  if (!failure_.empty()) {
    // An engine that is down neither mends a GPU nor vouches for it.
    std::erase_if(rows_, [&](const SmokeResult& row) { return has(run.gpus, row.gpu) && !row.went_wrong(); });
    return {};
  }
  if (run.software) software_ = std::move(run.software);
  const Strings crowded = crowded_gpus(machine, run.rows);
  // A GPU with no room keeps its last result, good or bad. So does one whose last worker says where it is stuck.
  Strings kept = crowded;
  for (const SmokeResult& row : run.rows) {
    const auto timed_out_there = [&](const SmokeResult& old) {
      return old.gpu == row.gpu && old.status == SmokeStatus::TimedOut;
    };
    if (row.cause == SmokeCause::StillStuck && std::ranges::any_of(rows_, timed_out_there)) add_once(kept, row.gpu);
  }
  const auto renewed = [&](const SmokeResult& row) {
    return (row.gpu.empty() || has(run.gpus, row.gpu)) && !has(kept, row.gpu);
  };
  std::erase_if(rows_, renewed);
  Strings passed;
  for (const SmokeResult& row : run.rows) {
    if (!renewed(row)) continue;
    rows_.push_back(row);
    if (row.proves_gpu()) add_once(passed, row.gpu);
  }
  for (const std::string& gpu : run.gpus) {
    if (!has(kept, gpu)) attempts_[gpu].result_at = run.began_at;
    attempts_[gpu].crowded_out = has(crowded, gpu);
    attempts_[gpu].left_stuck = has(run.left_stuck, gpu) || has(run.left_stuck, "");
  }
  for (const std::string& gpu : passed) attempts_[gpu].passed_after = run.log_position;
  return passed;
}

}  // namespace gpuready
