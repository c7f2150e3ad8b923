#include "rules/health/monitored_card.hpp"

namespace gpuready {
namespace {

// Poison harms only a program that reads it, and only the log tells of that.
std::optional<Finding> poison_of_unknown_effect(const MonitoredCard& card) {
  if (card.sensors.ecc_deferred.value_or(0) == 0 || card.machine.kernel_log.readable) return std::nullopt;
  return Finding{.id = id::kEccUncorrectable,
                 .severity = Severity::Info,
                 .summary = "The GPU has marked bad memory as poison. That is harmless unless a program read it.",
                 .evidence = card.sensors.ecc_sources,
                 .fix = {{"The kernel's log says whether one did.", {"sudo", "gpuready", "doctor"}}}};
}

Finding contained_error(const MonitoredCard& card, const LogEvents& events) {
  return {.id = id::kEccUncorrectable,
          .severity = Severity::Warning,
          .summary =
              "The GPU's memory had an error that ECC could not correct. The driver ended the program that it "
              "touched, and others are not affected.",
          .evidence = quote_events(events),
          .fix = {{"Run that program again, and reset the GPU when it is next idle."}, card.clear_fix()}};
}

std::optional<Finding> check_ecc(const MonitoredCard& card) {
  const CardHealth& sensors = card.sensors;
  const LogEvents events = card.events({EventKind::EccUncorrectable});
  const uint64_t count = sensors.ecc_uncorrectable.value_or(0);
  // Stored snapshots have it for AMD's cards too, from a flag that proves nothing.
  const bool repair_failed = sensors.repair_failed && card.vendor != Vendor::Amd;
  if (count == 0 && !repair_failed) {
    if (events.empty()) return poison_of_unknown_effect(card);
    if (with_detail(events, log_detail::kContained).size() == events.size()) return contained_error(card, events);
  }
  Finding finding{.id = id::kEccUncorrectable,
                  .summary = "The GPU's memory has had errors that ECC could not correct, so results may be wrong."};
  if (count > 0) finding.evidence = {format("{}: {}", card.id, counted(count, "uncorrectable error"))};
  if (count > 0 || sensors.ecc_deferred > 0U) append(finding.evidence, sensors.ecc_sources);
  if (repair_failed) finding.evidence.push_back(card.id + ": bad memory could not be taken out of use");
  append(finding.evidence, quote_events(events));
  const bool worn_out = repair_failed || std::ranges::any_of(events, [](const LogEvent& event) {
                          return event.detail == log_detail::kWornOut || event.xid == 64;
                        });
  finding.fix = {worn_out ? Fix{"Replace the card: it cannot retire any more of its memory."} : card.reset_fix(),
                 {"Run again the jobs that used this GPU. If the errors return after a reset, replace the card."},
                 card.clear_fix()};
  return finding;
}

std::optional<Finding> check_pending_repair(const MonitoredCard& card) {
  Strings evidence = quote_events(card.events({EventKind::RepairPending}));
  append(evidence, card.asked_actions({RecoveryAction::DrainAndReset}));
  if (!evidence.empty()) {
    return Finding{.id = id::kMemoryRepairPending,
                   .severity = Severity::Warning,
                   .summary =
                       "The driver has taken a part of the GPU out of use, and asks for a reset. Let the jobs on it "
                       "finish, and start no new ones.",
                   .evidence = evidence,
                   .fix = {card.reset_fix(), card.clear_fix()}};
  }
  if (!card.sensors.repair_pending) return std::nullopt;
  return Finding{.id = id::kMemoryRepairPending,
                 .severity = Severity::Warning,
                 .summary = "The GPU has found bad memory, and goes on using it until it is reset.",
                 .evidence = {card.id + ": a page retirement or row remapping is pending"},
                 .fix = {card.reset_fix()}};
}

const Topic kMemory{
    {{.id = id::kEccUncorrectable,
      .title = "The GPU's memory has uncorrectable errors",
      .meaning = "amdgpu's RAS counters, NVML or the kernel's log (Xid 48, 64, 95 or 140) report an error that ECC "
                 "could not correct, poisoned memory that a program read, or memory that could not be retired. This is "
                 "a hard fault. An error that was contained to one program (Xid 94) is a warning. Corrected errors, "
                 "and poison that nothing read, are no fault.",
      .remedy = "Reset the GPU, which retires the bad memory, and run the affected jobs again. Replace a card whose "
                "errors return.",
      .log_signs = {{EventKind::EccUncorrectable}}},
     {.id = id::kMemoryRepairPending,
      .title = "Bad GPU memory awaits a reset",
      .meaning = "The driver has marked a page or row as bad, and can take it out of use only when the GPU starts "
                 "again. NVIDIA's driver also asks for this after it has retired a part of the GPU.",
      .remedy = "Let the jobs on it finish, then reset the GPU or reboot.",
      .log_signs = {{EventKind::RepairPending}}}},
    {on_each_card<check_ecc>, on_each_card<check_pending_repair>}};

}  // namespace
}  // namespace gpuready
