#include "daemon/monitor.hpp"

#include <malloc.h>

#include "base/child.hpp"
#include "checkup/policy.hpp"
#include "daemon/events.hpp"
#include "daemon/kernel_runner.hpp"
#include "daemon/log.hpp"

namespace gpuready {
namespace {

Instant right_now() { return std::chrono::steady_clock::now(); }

const Snapshot* machine_of(const Examination& examination) {
  return examination.report ? &examination.report->snapshot : nullptr;
}

}  // namespace

Monitor::Monitor(ServiceSettings settings, const std::string& state_folder)
    : settings_(std::move(settings)),
      watcher_(state_folder),
      reader_(settings_),
      state_(state_folder),
      history_(state_folder),
      examiner_(settings_),
      heartbeat_(right_now()) {
  Examination first = examiner_.blank(right_now());
  first.events = history_.events();
  latest_ = std::make_shared<Examination>(std::move(first));
}

std::shared_ptr<const Examination> Monitor::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

bool Monitor::alive(Instant now) const { return now - heartbeat_.load() < 2 * stale_after(settings_) + Seconds(10); }

uint64_t Monitor::request_kernel(const Strings& gpus) {
  const uint64_t now = microseconds_since_boot();
  const std::scoped_lock lock(mutex_);
  for (const std::string& gpu : gpus) requests_[gpu] = now;
  watcher_.wake();
  return now;
}

Error Monitor::run(const std::function<void(const Examination&)>& published) {
  bool calm = false;
  for (bool first = true;; first = false) {
    const Moment began = Moment::now();
    heartbeat_ = began.instant;
    collect_kernel();
    auto machine = reader_.read(calm ? machine_of(*latest()) : nullptr, began.instant);
    if (first && !machine) return machine.error();
    // The GPU that a setting names may have died, which is when the monitor is needed.
    if (const Status valid = first ? validate_policy_gpus(settings_.policy(), *machine) : Done{}; !valid) {
      log_line(valid.error().message);
    }
    if (machine) {
      Moment probed = Moment::now();
      probed.since_boot = began.since_boot;
      auto next = std::make_shared<const Examination>(examine(std::move(*machine), probed, *latest()));
      const std::scoped_lock lock(mutex_);
      latest_ = std::move(next);
    } else {
      log_line("the probe failed: " + machine.error().message);
    }
    published(*latest());
    // Pages that are given back must be faulted in again, which would be much of a brief check's cost.
    if (!reader_.was_brief()) ::malloc_trim(0);
    const auto interval = std::chrono::duration_cast<Instant::duration>(Seconds(settings_.interval));
    calm = !rest_until(began.instant + interval) && latest()->recorded_status == HealthStatus::Healthy;
  }
}

bool Monitor::rest_until(Instant deadline) {
  // Children are never waited for, in case they are stuck. By then the others have died, and are reaped.
  constexpr std::chrono::milliseconds kTimeToDie{300};
  const bool disturbed = watcher_.wait_until(std::min(deadline, right_now() + kTimeToDie));
  reap_abandoned_children();
  return disturbed || watcher_.wait_until(deadline);
}

Examination Monitor::examine(Snapshot machine, const Moment& probed, const Examination& previous) {
  const bool lists_gpus = machine.checked("gpus");
  if (lists_gpus) state_.begin(machine, probed);
  Examination next = examiner_.examine(std::move(machine), probed, ended_run_, previous);
  if (lists_gpus && next.report) {
    state_.commit(next.report->snapshot, examiner_.state());
    const KernelRequests requests = [&] {
      const std::scoped_lock lock(mutex_);
      return requests_;
    }();
    // Without NVML, a job may have gone unseen.
    const bool may_disturb = reader_.was_brief() && next.report->snapshot.health.nvml;
    auto run = examiner_.plan_kernel(next, requests, kernel_thread_.joinable() || may_disturb);
    if (run && next.report) start_kernel(std::move(*run), next.report->snapshot);
  }
  history_.add(events_between(previous, next, probed));
  next.events = history_.events();
  next.recorded_status = assess(next, {}, probed.instant).status;
  return next;
}

// Before the probe, so that its facts are never older than the kernel's result.
void Monitor::collect_kernel() {
  if (!kernel_ended_.exchange(false)) return;
  kernel_thread_.join();
  const std::string& failure = ended_run_.emplace(std::move(kernel_result_)).failure;
  if (std::exchange(kernel_failure_, failure) != failure && !failure.empty()) {
    log_line("the kernel could not be run: " + failure);
  }
}

void Monitor::start_kernel(KernelRun run, Snapshot machine) {
  kernel_thread_ = std::thread([this, run = std::move(run), machine = std::move(machine)] {
    kernel_result_ = run_kernel(run, machine, settings_);
    kernel_ended_ = true;
    watcher_.wake();
  });
}

}  // namespace gpuready
