#pragma once

// What the service knows, as the metrics and the status page show it.

#include "model/report.hpp"

namespace gpuready {

enum class HealthStatus : uint8_t {
  Healthy,
  Unhealthy,
  Starting,    // There is no result yet.
  Stale,       // The last whole result is too old.
  Unverified,  // A kernel is required, and has not passed in this boot.
};
GPUREADY_ENUM_NAMES(HealthStatus, "healthy", "unhealthy", "starting", "stale", "unverified")

// Of the machine, or of some of its GPUs: the body of /healthz.
struct Health {
  bool healthy = false;
  HealthStatus status = HealthStatus::Starting;
  Verdict verdict = Verdict::Unverified;
  bool verified = false;  // A kernel has passed on each usable GPU.
  double age_seconds = 0;
  Strings ids;       // Of the errors that stop a GPU from computing.
  Strings gpus;      // The GPUs that the faults stop.
  Strings warnings;  // The ids of the other errors, and of warnings.
  std::string summary;
  bool drain = false;       // There is evidence that GPU jobs would fail here, and not only the service's own kernel.
  bool lacks_gpus = false;  // The machine has none, or some that await their driver.
  GPUREADY_FIELDS(healthy, status, verdict, verified, age_seconds, ids, gpus, warnings, summary, drain)
};

enum class ServiceEventKind : uint8_t { Health, Raised, Resolved, KernelLog, KernelRun, GpuAdded, GpuRemoved };
GPUREADY_ENUM_NAMES(ServiceEventKind, "health", "raised", "resolved", "kernel-log", "kernel-run", "gpu-added",
                    "gpu-removed")

// A row of /v1/events.
struct ServiceEvent {
  uint64_t number = 0;  // Counts up from 1, so that a reader can tell what it has seen.
  std::string time;
  ServiceEventKind kind = ServiceEventKind::Health;
  Severity severity = Severity::Info;
  std::string id;  // A finding's id, a health status, a kind of log record, or a kernel's status.
  Strings gpus;
  std::string text;
  GPUREADY_FIELDS(number, time, kind, severity, id, gpus, text)
};

struct GpuStatus {
  Gpu gpu;
  Health health;
  bool lost = false;                 // The GPU is no longer in the report.
  bool kernel_deferred = false;      // The GPU's kernel is due, and waits for a job to end.
  std::optional<int64_t> last_pass;  // Seconds since 1970.
};

struct ServiceStatus {
  const Report* report = nullptr;  // Null before the first probe has ended.
  Health health;
  std::vector<GpuStatus> gpus;
  std::vector<ServiceEvent> events;  // Oldest first.
  uint64_t checks = 0;
  uint64_t kernel_runs = 0;
};

}  // namespace gpuready
