#pragma once

#include <memory>

#include "daemon/remembering.hpp"
#include "report/service_status.hpp"

namespace gpuready {

struct CardJobs {
  std::vector<Private> names;
  Instant seen_at;
};

// What a probe could not read of the GPUs in time. A read that is stuck in the driver is how a dead GPU often shows.
struct Unread {
  std::string why;         // Empty if the probe is whole.
  Strings gpus;            // The GPUs whose facts are missing.
  bool in_driver = false;  // A GPU's own file is what is stuck.

  explicit operator bool() const { return !why.empty(); }
};
Unread find_unread(const Snapshot& machine);

// The last run of the kernel that has ended on a GPU.
struct KernelOutcome {
  uint64_t began_at = 0;  // Microseconds since boot.
  bool passed = false;
};

// One result of the service. It never changes once it is published, so handlers read it with no lock held.
struct Examination {
  std::optional<Report> report;
  Findings faults;             // The report's, or the last ones while their evidence cannot be read.
  bool verified = false;       // A kernel has passed on each usable GPU.
  bool accounted_for = false;  // As `verified`, leaving out the excused GPUs.
  bool kernel_tried = false;   // The first kernel has ended, or had no GPU to run on.
  bool require_kernel = false;
  bool in_image = false;     // The runtime is an image's, and not the host's.
  Instant whole_at;          // When a probe last read every GPU in time.
  Instant probed_at;         // When one last ended, whole or not.
  uint64_t probe_began = 0;  // Microseconds since boot.
  Seconds stale_after{0};
  Unread unread;
  int unread_in_a_row = 0;
  Strings deferred;
  Strings excused;  // The deferred GPUs on which a kernel passed earlier in this boot.
  std::map<std::string, int64_t> last_pass;
  std::map<std::string, KernelOutcome> kernels;
  std::map<std::string, Instant> silences;  // Their ends, by "ID" or "ID:GPU".
  std::string held_back;                    // The cause for which `check` has kept this Slurm node in service.
  std::map<std::string, CardJobs> jobs;     // By card, of the last few checks: a job ends before its fault is seen.
  std::shared_ptr<const ServiceEvents> events = std::make_shared<ServiceEvents>();
  HealthStatus recorded_status = HealthStatus::Starting;  // The last that the events tell of.
  uint64_t checks = 0;
  uint64_t kernel_runs = 0;
};

// Sets `report`, `faults` and `verified`.
void judge_into(Examination& examination, Snapshot machine, const Policy& policy);
// Sets `deferred`, `excused` and `accounted_for`.
void defer(Examination& examination, Strings gpus, const Policy& policy);

// For a pod with the host's /dev and /sys, where a missing node is a fault and not a GPU that was withheld.
void take_as_host(Snapshot& machine);

bool concerns(const Finding& finding, const std::string& gpu);

// The report's GPUs, and those that have vanished.
std::vector<Gpu> known_gpus(const Snapshot& machine);

// Of these GPUs, or with none, of the machine.
Health assess(const Examination& examination, const Strings& gpus, Instant now);

// Of these GPUs, or with none of all, by kernels that began at or after `asked_at`. Nothing until those have ended.
std::optional<Health> assess_fresh(const Examination& examination, const Strings& gpus, uint64_t asked_at, Instant now);

// The GPUs that get the kernel, of these or with none of all.
Strings runnable_gpus(const Snapshot& machine, const Strings& gpus = {});

// Of each card, those that have vanished included.
std::vector<GpuStatus> assess_cards(const Examination& examination, Instant now);

// The status points into the examination.
ServiceStatus status_of(const Examination& examination, Instant now);

}  // namespace gpuready
