#pragma once

#include "daemon/kernel_schedule.hpp"
#include "daemon/settings.hpp"

namespace gpuready {

// Two checks may be missed, the second by running into its deadline.
Seconds stale_after(const ServiceSettings& settings);

// The whole policy of `serve` and `check`: from each probe and each kernel's result to health, what to remember, and
// which kernel to run next. It reads no file and no clock, and starts nothing.
class Examiner {
 public:
  explicit Examiner(const ServiceSettings& settings);

  // What stands before the first probe.
  [[nodiscard]] Examination blank(Instant now) const;
  // `probed.since_boot` is when the probe began, and its other times when it ended. `ended` is a kernel that has ended
  // since the last one, and is taken only with a probe that listed the GPUs.
  Examination examine(Snapshot machine, const Moment& probed, std::optional<KernelRun>& ended,
                      const Examination& previous);
  // Notes whose kernel waits for a job. Unless it `must_wait`, it gives the kernel that is due now.
  std::optional<KernelRun> plan_kernel(Examination& examination, const KernelRequests& requests, bool must_wait);
  // What to keep on disk. It is kept here too, in case that fails.
  [[nodiscard]] const HealthState& state() const { return state_; }

 private:
  void take_kernel(KernelRun run, const Moment& probed, Snapshot& machine, Examination& next);

  ServiceSettings settings_;
  KernelSchedule schedule_;
  HealthState state_;
};

}  // namespace gpuready
