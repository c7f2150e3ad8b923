#include "daemon/monitor.hpp"

#include <malloc.h>

#include "base/environment.hpp"
#include "base/format.hpp"
#include "checkup/checkup.hpp"
#include "daemon/history.hpp"
#include "daemon/kernel_runner.hpp"
#include "daemon/state_store.hpp"
#include "probe/probe.hpp"

namespace gpuready {
namespace {

constexpr size_t kStuckProbeLimit = 8;

Instant right_now() { return std::chrono::steady_clock::now(); }

// Two checks may be missed, the second by running into its deadline.
Seconds stale_after(const ServiceSettings& settings) {
  return Seconds(2 * settings.interval + 1) + settings.probe.timeout();
}

// A killed probe may stay in the driver until a reboot. Such probes must not fill the process table.
size_t count_stuck_probes() {
  reap_abandoned_children();
  return words(read_file("/proc/thread-self/children").value_or("")).size();
}

}  // namespace

Monitor::Monitor(ServiceSettings settings, const std::string& state_folder)
    : settings_(std::move(settings)),
      watcher_(state_folder),
      state_(state_folder),
      schedule_(Seconds(settings_.interval), Seconds(settings_.kernel_interval), !settings_.image.empty()),
      heartbeat_(right_now()),
      latest_(std::make_shared<Examination>(Examination{.require_kernel = settings_.require_kernel,
                                                        .in_image = settings_.uses_an_image(),
                                                        .whole_at = right_now(),
                                                        .stale_after = stale_after(settings_)})) {}

std::shared_ptr<const Examination> Monitor::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

bool Monitor::alive(Instant now) const { return now - heartbeat_.load() < 2 * stale_after(settings_) + Seconds(10); }

Error Monitor::run(const std::function<void(const Examination&)>& published) {
  for (bool first = true;; first = false) {
    const Instant began = right_now();
    heartbeat_ = began;
    const uint64_t probed_at = microseconds_since_boot();
    auto machine = probe();
    if (first && !machine) return machine.error();
    // The GPU that a setting names may have died, which is when the monitor is needed.
    if (const Status valid = first ? validate_ignored_gpus(settings_.policy(), *machine) : Done{}; !valid) {
      log_line(valid.error().message);
    }
    if (machine) {
      auto next = std::make_shared<const Examination>(examine(std::move(*machine), probed_at, *latest()));
      const std::scoped_lock lock(mutex_);
      latest_ = std::move(next);
    } else {
      log_line("the probe failed: " + machine.error().message);
    }
    published(*latest());
    ::malloc_trim(0);
    rest_until(began + std::chrono::duration_cast<Instant::duration>(Seconds(settings_.interval)));
  }
}

void Monitor::rest_until(Instant deadline) {
  // Children are never waited for, in case they are stuck. By then the others have died, and are reaped.
  constexpr std::chrono::milliseconds kTimeToDie{300};
  const bool disturbed = watcher_.wait_until(std::min(deadline, right_now() + kTimeToDie));
  reap_abandoned_children();
  if (!disturbed) watcher_.wait_until(deadline);
}

Result<Snapshot> Monitor::probe() {
  if (count_stuck_probes() >= kStuckProbeLimit) return Error{"earlier ones are still stuck in a driver"};
  auto machine = probe_machine(settings_.probe);
  if (machine && settings_.as_host) take_as_host(*machine);
  return machine;
}

Examination Monitor::examine(Snapshot machine, uint64_t probed_at, const Examination& previous) {
  const Instant now = right_now();
  // A probe that did not get as far as the GPUs says nothing, so the last result stands and grows stale.
  if (!machine.checked("gpus")) {
    Examination same = previous;
    same.unread = {find_unread(machine).why,
                   previous.report ? ids_of(previous.report->snapshot.bound_gpus()) : Strings{}};
    ++same.unread_in_a_row;
    record_changes(previous, same, now);
    return same;
  }
  Examination next{.kernel_tried = previous.kernel_tried,
                   .require_kernel = previous.require_kernel,
                   .in_image = previous.in_image,
                   .whole_at = previous.whole_at,
                   .probed_at = now,
                   .stale_after = previous.stale_after,
                   .unread = find_unread(machine),
                   .last_pass = previous.last_pass,
                   .checks = previous.checks + 1,
                   .kernel_runs = previous.kernel_runs};
  if (!next.unread) next.whole_at = now;
  next.unread_in_a_row = next.unread ? previous.unread_in_a_row + 1 : 0;
  state_.begin(machine, probed_at);
  collect_kernel(machine, next);
  schedule_.apply(machine);
  judge_into(next, std::move(machine), settings_.policy());
  // A fault whose evidence could not be read has not ended.
  if (next.unread && next.faults.empty()) next.faults = previous.faults;
  if (next.report) state_.commit(*next.report, probed_at);

  const KernelSchedule::Choice choice = schedule_.choose(next, now);
  defer(next, choice.deferred, settings_.policy());
  if (!kernel_thread_.joinable() && !choice.now.empty()) start_kernel(next, choice.now, now);
  if (!kernel_thread_.joinable() && !next.unread) next.kernel_tried = true;
  record_changes(previous, next, now);
  return next;
}

void Monitor::collect_kernel(Snapshot& machine, Examination& next) {
  std::erase_if(next.last_pass, [&](const auto& pass) { return machine.gpu(pass.first) == nullptr; });
  if (!kernel_ended_.exchange(false)) return;
  kernel_thread_.join();
  KernelRun run = std::move(kernel_result_);
  if (std::exchange(kernel_failure_, run.failure) != run.failure && !run.failure.empty())
    log_line("the kernel could not be run: " + run.failure);
  const std::optional<uint64_t> log_position = run.log_position;
  const Strings passed = schedule_.end(std::move(run), machine);
  for (const std::string& gpu : passed) next.last_pass[gpu] = std::time(nullptr);
  remember_passes(machine, passed, log_position, machine.state);
  next.kernel_tried = true;
  ++next.kernel_runs;
}

void Monitor::start_kernel(const Examination& examination, const Strings& gpus, Instant now) {
  if (!examination.report) return;
  kernel_thread_ =
      std::thread([this, run = schedule_.begin(examination, gpus, now), machine = examination.report->snapshot] {
        kernel_result_ = run_kernel(run, machine, settings_);
        kernel_ended_ = true;
        watcher_.wake();
      });
}

}  // namespace gpuready
