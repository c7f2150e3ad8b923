#pragma once

#include "model/finding.hpp"

namespace gpuready {

inline constexpr int kStateFormat = 1;

// A fault that outlasts its evidence: the log wraps, a reloaded driver's counters start again, and the service stops.
struct RememberedFault {
  std::string since;
  uint64_t noticed_at = 0;  // Microseconds since boot.
  Finding finding;          // On one card, or on none.
  GPUREADY_FIELDS(since, noticed_at, finding)

  [[nodiscard]] std::string card() const { return finding.gpus.empty() ? "" : finding.gpus.front(); }
};

// What is known of one card, for this boot. Log positions are the kernel's sequence numbers.
struct CardMemory {
  std::string name;
  bool seen = false;                         // The card has been bound to a driver, so its absence is a loss.
  uint64_t cleared_at = 0;                   // The last `clear`, in microseconds since boot.
  std::optional<uint64_t> cleared_through;   // An operator has dealt with the log up to here.
  std::optional<uint64_t> passed_after;      // A kernel that started after this record passed.
  std::map<std::string, uint64_t> counters;  // The error counts that an operator has dealt with.
  std::map<std::string, uint64_t> ended_at;  // By id: when a kernel or a reset last ended a soft fault.
  bool has_passed = false;                   // A kernel has, at some time in this boot.
  GPUREADY_FIELDS(name, seen, cleared_at, cleared_through, passed_after, counters, ended_at, has_passed)
};

// What the service, `check` and `clear` keep on disk. It ends with the boot.
struct HealthState {
  std::vector<RememberedFault> faults;
  std::map<std::string, CardMemory> cards;  // By Gpu::card(); "" stands for log records that name no GPU.
  GPUREADY_FIELDS(faults, cards)
};

}  // namespace gpuready
