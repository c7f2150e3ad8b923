#include "rules/health/monitored_card.hpp"

namespace gpuready {
namespace {

std::optional<Finding> check_ecc(const MonitoredCard& card) {
  const CardHealth& sensors = card.sensors;
  const LogEvents events = card.events({EventKind::EccUncorrectable});
  const uint64_t count = sensors.ecc_uncorrectable.value_or(0);
  if (count == 0 && events.empty() && !sensors.repair_failed) return std::nullopt;
  Finding finding{.id = id::kEccUncorrectable,
                  .summary = "The GPU's memory has had errors that ECC could not correct, so results may be wrong."};
  if (count > 0) finding.evidence = {format("{}: {}", card.id, counted(count, "uncorrectable error"))};
  if (count > 0) append(finding.evidence, sensors.ecc_sources);
  if (sensors.repair_failed) finding.evidence.push_back(card.id + ": bad memory could not be taken out of use");
  append(finding.evidence, quote_events(events));
  const bool worn_out = sensors.repair_failed || std::ranges::any_of(events, [](const LogEvent& event) {
                          return event.detail == log_detail::kWornOut || event.xid == 64;
                        });
  finding.fix = {worn_out ? Fix{"Replace the card: it cannot retire any more of its memory."} : card.reset_fix(),
                 {"Run again the jobs that used this GPU. If the errors return after a reset, replace the card."},
                 card.clear_fix()};
  return finding;
}

std::optional<Finding> check_pending_repair(const MonitoredCard& card) {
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
                 "could not correct, or memory that could not be retired. Corrected errors are no fault. This is a "
                 "hard fault.",
      .remedy = "Reset the GPU, which retires the bad memory, and run the affected jobs again. Replace a card whose "
                "errors return.",
      .symptoms = {"uncorrectable ECC error", "ECCNotCorrectable", "ECC_UNCORRECTABLE"},
      .log_signs = {{EventKind::EccUncorrectable}}},
     {.id = id::kMemoryRepairPending,
      .title = "Bad GPU memory awaits a reset",
      .meaning = "The driver has marked a page or row as bad, and can take it out of use only when the GPU starts "
                 "again.",
      .remedy = "Let the jobs on it finish, then reset the GPU or reboot.",
      .symptoms = {"marked for remapping"}}},
    {on_each_card<check_ecc>, on_each_card<check_pending_repair>}};

}  // namespace
}  // namespace gpuready
