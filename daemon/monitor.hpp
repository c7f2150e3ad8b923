#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "daemon/examiner.hpp"
#include "daemon/history.hpp"
#include "daemon/machine_reader.hpp"
#include "daemon/state_keeper.hpp"
#include "daemon/watcher.hpp"

namespace gpuready {

// Probes the machine each interval and on events, runs the kernel beside that, and publishes what it concludes.
class Monitor {
 public:
  Monitor(ServiceSettings settings, const std::string& state_folder);

  // Calls `published` after each result. It returns only if the first probe shows that a setting is wrong.
  Error run(const std::function<void(const Examination&)>& published);

  // Any thread may call these.
  [[nodiscard]] std::shared_ptr<const Examination> latest() const;
  [[nodiscard]] bool alive(Instant now) const;
  // Has a kernel run on these GPUs, jobs or not. Returns the time to give to assess_fresh.
  uint64_t request_kernel(const Strings& gpus);

 private:
  // Whether something happened before the deadline.
  bool rest_until(Instant deadline);
  Examination examine(Snapshot machine, const Moment& probed, const Examination& previous);
  void collect_kernel();
  void start_kernel(KernelRun run, Snapshot machine);

  const ServiceSettings settings_;
  Watcher watcher_;
  MachineReader reader_;
  StateKeeper state_;
  History history_;
  Examiner examiner_;
  std::thread kernel_thread_;
  KernelRun kernel_result_;             // The thread's, until `kernel_ended_`.
  std::optional<KernelRun> ended_run_;  // Not examined yet.
  std::string kernel_failure_;          // The last that was logged.
  std::atomic<bool> kernel_ended_ = false;
  std::atomic<Instant> heartbeat_;
  mutable std::mutex mutex_;
  KernelRequests requests_;
  std::shared_ptr<const Examination> latest_;
};

}  // namespace gpuready
