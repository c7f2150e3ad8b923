#pragma once

#include "model/finding.hpp"

namespace gpuready {

inline constexpr int kStateFormat = 1;

// A fault that outlasts its evidence: the log wraps, a reloaded driver's counters start again, and the service stops.
struct RememberedFault {
  std::string since;
  uint64_t noticed_at = 0;  // Microseconds since boot; 0 for an earlier boot.
  Finding finding;          // On one card, or on none.
  std::optional<Lasts> lasts;
  GPUREADY_FIELDS(since, noticed_at, finding, lasts)

  [[nodiscard]] std::string card() const { return finding.gpus.empty() ? "" : finding.gpus.front(); }
  // The first release stored no `lasts`, and its ids tell.
  [[nodiscard]] Lasts lasting() const;
};

// How a card has behaved lately. Of two writers' records, the one with the higher revision counts.
struct CardRecord {
  uint64_t revision = 0;
  bool faulty = false;
  int resets_counted = 0;           // Of those in this boot's log.
  std::vector<int64_t> hang_times;  // The last few, of any boot, in seconds since 1970.
  GPUREADY_FIELDS(revision, faulty, resets_counted, hang_times)
  bool operator==(const CardRecord&) const = default;
};

// What is known of one card. Log positions are the kernel's sequence numbers.
struct CardMemory {
  // Of any boot.
  std::string name;
  Private uuid;
  bool replaced = false;  // A new card has its slot. Its faults count only if it comes back.
  CardRecord record;
  std::string cleared_on;  // The date of the last `clear`, for the faults that another account's file has kept.
  // Of the last boot's end.
  bool was_faulty = false;
  FindingIds faults_at_reboot;
  // Of this boot.
  bool seen = false;                         // The card has been bound to a driver, so its absence is a loss.
  uint64_t cleared_at = 0;                   // The last `clear`, in microseconds since boot.
  std::optional<uint64_t> cleared_through;   // An operator has dealt with the log up to here.
  std::optional<uint64_t> passed_after;      // A kernel that started after this record passed.
  std::optional<uint64_t> void_through;      // NVML has said since that the GPU needs nothing.
  std::map<std::string, uint64_t> counters;  // The error counts that an operator has dealt with.
  std::map<std::string, uint64_t> ended_at;  // By id: when a kernel or a reset last ended a soft fault.
  bool has_passed = false;                   // A kernel has, at some time in this boot.
  GPUREADY_FIELDS(name, uuid, replaced, record, was_faulty, faults_at_reboot, seen, cleared_at, cleared_through,
                  passed_after, counters, ended_at, has_passed, cleared_on, void_through)
};

// Something that holds until a time, in seconds since 1970. Of two writers', the higher revision counts.
struct Term {
  int64_t until = 0;
  int64_t revision = 0;
  GPUREADY_FIELDS(until, revision)

  // The clock orders writers that cannot read each other's folder.
  void set(int64_t end, int64_t now) { *this = {end, std::max(revision + 1, now)}; }
};

// What the service, `check`, `clear` and `silence` keep on disk. Every user may read it, so it names no job.
struct HealthState {
  std::vector<RememberedFault> faults;
  // By Gpu::card(), where each card now is. "" stands for log records that name no GPU, and "was-ADDRESS" for a card
  // that is gone and whose address another has.
  std::map<std::string, CardMemory> cards;
  std::map<std::string, Term> silences;   // By "ID" or "ID:GPU".
  std::map<std::string, Term> held_back;  // By id: the causes for which the brake keeps this Slurm node in service.
  GPUREADY_FIELDS(faults, cards, silences, held_back)
};

}  // namespace gpuready
