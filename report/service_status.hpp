#pragma once

// What the service knows, as the metrics and the status page show it.

#include <span>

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
  Strings silenced;  // The ids of the findings that `silence` keeps out of both lists.
  std::string summary;
  bool drain = false;       // There is evidence that GPU jobs would fail here, and not only the service's own kernel.
  bool lacks_gpus = false;  // The machine has none, or some that await their driver.
  bool hard = false;        // Some of that evidence is a hard fault or a wrong answer, which no brake holds back.
  std::string cause;        // The deepest of the rest: an id, or "stale".
  GPUREADY_FIELDS(healthy, status, verdict, verified, age_seconds, ids, gpus, warnings, summary, drain, hard, cause,
                  silenced)
};

enum class ServiceEventKind : uint8_t {
  Health,
  Raised,
  Resolved,
  KernelLog,
  KernelRun,
  GpuAdded,
  GpuRemoved,
  Started,
  Silenced,
};
GPUREADY_ENUM_NAMES(ServiceEventKind, "health", "raised", "resolved", "kernel-log", "kernel-run", "gpu-added",
                    "gpu-removed", "started", "silenced")

// A row of /v1/events.
struct ServiceEvent {
  uint64_t number = 0;  // Counts up from 1, so that a reader can tell what it has seen.
  std::string time;
  ServiceEventKind kind = ServiceEventKind::Health;
  Severity severity = Severity::Info;
  std::string id;  // A finding's id, a health status, a kind of log record, or a kernel's status.
  Strings gpus;    // A card's address stands for all its partitions.
  std::string text;
  Strings uuids;  // Of their cards.
  Strings jobs;   // That held those cards.
  std::string boot;
  std::optional<uint64_t> log_sequence;  // Of a record of the kernel's log.
  GPUREADY_FIELDS(number, time, kind, severity, id, gpus, text, uuids, jobs, boot, log_sequence)
};
using ServiceEvents = std::vector<ServiceEvent>;

// Of a GPU or partition, or of a whole card.
struct GpuStatus {
  Gpu gpu;  // A card's first partition.
  Health health;
  bool lost = false;                 // The GPU is no longer in the report.
  bool kernel_deferred = false;      // The GPU's kernel is due, and waits for a job to end.
  std::optional<int64_t> last_pass;  // Seconds since 1970. Of a card's partitions, the oldest.
  Strings ids;                       // Of the GPUs that it covers.
};

struct ServiceStatus {
  const Report* report = nullptr;  // Null before the first probe has ended.
  Health health;
  std::vector<GpuStatus> gpus;
  std::vector<GpuStatus> cards;
  std::span<const ServiceEvent> events;  // Oldest first.
  std::string held_back;                 // The cause for which the brake keeps this node in service.
  uint64_t checks = 0;
  uint64_t kernel_runs = 0;
};

}  // namespace gpuready
