#pragma once

#include "model/vendor.hpp"

namespace gpuready {

enum class EventKind : uint8_t {
  // While the GPU works.
  Notice,  // Worth showing, and no fault.
  ApplicationFault,
  Hang,
  ResetBegun,
  ResetSucceeded,
  ResetFailed,
  Lost,
  EccUncorrectable,
  RepairPending,  // The GPU works, with a part out of use until it is reset.
  Overheated,
  InterconnectFault,  // NVLink or XGMI.
  IommuFault,
  // While its driver starts.
  Started,
  InitFailed,
  FirmwareMissing,
  AtomicsRejected,
  KfdRejected,
  BarUnassigned,
  ModuleRejected,      // For its signature.
  ModuleIncompatible,  // Built for another kernel.
  VersionMismatch,
  Unsupported,  // This driver does not serve this card.
  PowerMissing,
};
GPUREADY_ENUM_NAMES(EventKind, "notice", "application-fault", "hang", "reset-begun", "reset-succeeded", "reset-failed",
                    "lost", "ecc-uncorrectable", "repair-pending", "overheated", "interconnect-fault", "iommu-fault",
                    "started", "init-failed", "firmware-missing", "atomics-rejected", "kfd-rejected", "bar-unassigned",
                    "module-rejected", "module-incompatible", "version-mismatch", "unsupported", "power-missing")

// A kernel message about a GPU. Lines that differ only in their numbers are one, with the last one's text and place.
struct LogLine {
  // The probe leaves `kind`, `detail` and `xid` unset. A stored snapshot has what its writer made of the line, which
  // counts only where this release's table does not know the text: redaction may have changed a word of it.
  std::optional<EventKind> kind;
  std::string card;              // As Gpu::card() gives it. Empty if the message does not tell which.
  Vendor vendor = Vendor::None;  // None if the message does not tell that either.
  std::string detail;
  std::optional<int> xid;
  std::string text;  // Without process names and serial numbers.
  uint64_t sequence = 0;
  uint64_t microseconds = 0;  // Since boot.
  int count = 1;
  std::optional<uint64_t> first_microseconds;  // Of a line that was repeated.
  GPUREADY_FIELDS(kind, card, vendor, detail, xid, text, sequence, microseconds, count, first_microseconds)
};

struct KernelLog {
  bool readable = false;
  std::optional<uint64_t> last_sequence;  // Of the last record on any subject.
  std::vector<LogLine> events;            // Oldest first.
  GPUREADY_FIELDS(readable, last_sequence, events)
};

struct Temperature {
  std::string sensor;  // "edge", "junction", "mem", "gpu"...
  double celsius = 0;
  std::optional<double> critical;  // The card's own limits: where it slows down, and where it switches off.
  std::optional<double> shutdown;
  GPUREADY_FIELDS(sensor, celsius, critical, shutdown)
};

// The card's link to the rest of the machine, above any switch on the card itself.
struct PcieLink {
  int width = 0;
  int max_width = 0;   // The card's.
  int slot_width = 0;  // The most that the port above it offers; 0 if unknown.
  double speed = 0;    // In GT/s. It falls at idle.
  double max_speed = 0;
  double slot_speed = 0;
  GPUREADY_FIELDS(width, max_width, slot_width, speed, max_speed, slot_speed)
};

// A process that has some of a card's memory.
struct MemoryHolder {
  int64_t pid = 0;
  Private name;        // Empty if the process cannot be seen from here.
  uint64_t bytes = 0;  // 0 if the driver does not say.
  GPUREADY_FIELDS(pid, name, bytes)
};

// Who has the memory of a card that is mostly full. An APU's figures include what it shares with the machine.
struct MemoryUse {
  uint64_t used = 0;
  uint64_t total = 0;
  std::vector<MemoryHolder> holders;  // The largest few, the largest first.
  GPUREADY_FIELDS(used, total, holders)
};

// What NVIDIA's driver says that a GPU needs, in the order of nvmlDeviceGpuRecoveryAction_t.
enum class RecoveryAction : uint8_t { None, Reset, Reboot, DrainPeers, DrainAndReset, RecoverDomain };
GPUREADY_ENUM_NAMES(RecoveryAction, "none", "reset", "reboot", "drain-p2p", "drain-and-reset", "recover-imex-domain")

// The keys of CardHealth::settings.
namespace card_setting {
inline constexpr const char* kBoard = "board";  // The PCI subsystem's vendor and device.
inline constexpr const char* kVbios = "vbios";
inline constexpr const char* kFirmware = "firmware_";  // Followed by the part: "smc", "gsp".
inline constexpr const char* kPerformanceLevel = "performance_level";
inline constexpr const char* kClock = "clock_mhz";  // The fastest that the card is set to run.
inline constexpr const char* kComputePartition = "compute_partition";
inline constexpr const char* kMemoryPartition = "memory_partition";
}  // namespace card_setting

// One card's sensors, which its partitions share. What it does not offer is unset; asleep, that is everything.
struct CardHealth {
  std::string card;
  std::vector<Temperature> temperatures;
  std::optional<int> busy_percent;
  std::optional<uint64_t> memory_used;
  std::optional<uint64_t> memory_total;
  std::optional<double> power_watts;
  std::optional<double> power_limit_watts;
  std::optional<uint64_t> ecc_correctable;  // Since the driver started.
  std::optional<uint64_t> ecc_uncorrectable;
  std::optional<uint64_t> ecc_deferred;  // Uncorrectable, and marked so that no program reads the data unawares.
  Strings ecc_sources;                   // The counters that are not zero: "ras/umc_err_count: ue 2".
  bool repair_failed = false;            // Bad memory could not be taken out of use.
  bool repair_pending = false;
  std::optional<PcieLink> link;
  std::optional<uint64_t> pcie_replays;
  std::optional<int> processes;  // The processes that compute on the card.
  bool thermal_slowdown = false;
  bool power_brake = false;
  bool compute_prohibited = false;
  std::optional<int> mig_instances;  // Set while MIG is on.
  std::string unreachable;           // How it is known that the card no longer answers.
  std::optional<MemoryUse> memory_use;
  StringMap settings;               // Versions and modes, which twins are expected to share.
  std::optional<int> fabric_links;  // The XGMI links or NVLinks that are up, if the card has any.
  std::optional<RecoveryAction> recovery_action;
  std::vector<Private> jobs;  // "Slurm job 7", "pod ml/train-0", "python (pid 41)". Only a monitor reads them.
  GPUREADY_FIELDS(card, temperatures, busy_percent, memory_used, memory_total, power_watts, power_limit_watts,
                  ecc_correctable, ecc_uncorrectable, ecc_deferred, ecc_sources, repair_failed, repair_pending, link,
                  pcie_replays, processes, thermal_slowdown, power_brake, compute_prohibited, mig_instances,
                  unreachable, memory_use, settings, fabric_links, recovery_action, jobs)
};

// Each field comes from a probe section of its own. An unset field is not sent, so neither erases the other's.
struct HealthFacts {
  std::optional<std::vector<CardHealth>> sysfs;
  std::optional<std::vector<CardHealth>> nvml;
  GPUREADY_FIELDS(sysfs, nvml)

  // The best that is known of a card: NVML's view where there is one. Null if nothing was read.
  [[nodiscard]] const CardHealth* card(std::string_view name) const;
};

}  // namespace gpuready
