#include "rules/health/monitored_card.hpp"

namespace gpuready {
namespace {

Fix power_cycle_fix() {
  return {
      "Switch the machine off and on; a warm reboot may not be enough. If it happens again, check the card's "
      "power cables, seat, riser and cooling.",
      {"sudo", "poweroff"}};
}

// The driver knows more than a kernel that passes can show. It logs nothing when a reset makes its verdict void.
Finding driver_asks_for_recovery(const MonitoredCard& card, Strings evidence, bool needs_reboot) {
  Finding finding{
      .id = id::kGpuHang,
      .summary = format("NVIDIA's driver says that the GPU needs {}.", needs_reboot ? "a reboot" : "a reset"),
      .evidence = std::move(evidence),
      .fix = {card.reset_fix(), card.clear_fix()}};
  if (needs_reboot)
    finding.fix = {{"Save your work and reboot. A reset of the GPU is not enough.", {"sudo", "reboot"}}};
  return finding;
}

std::optional<Finding> check_hang(const MonitoredCard& card) {
  if (Strings asked = card.asked_actions({RecoveryAction::Reset, RecoveryAction::Reboot}); !asked.empty()) {
    append(asked, quote_events(card.open_events({EventKind::Hang})));
    return driver_asks_for_recovery(card, asked, card.sensors.recovery_action == RecoveryAction::Reboot);
  }
  if (card.events({EventKind::Hang, EventKind::ResetBegun}).empty()) return std::nullopt;
  const LogEvents open = card.open_events({EventKind::Hang, EventKind::ResetBegun});
  if (const LogEvents verdicts = with_detail(open, log_detail::kVerdict); !verdicts.empty()) {
    return driver_asks_for_recovery(card, quote_events(open), contains_pattern(verdicts.back().text, " to 0x*Reboot"));
  }
  if (open.empty() || kernel_passed_on(card.machine, card.id)) {
    if (!card.open_events({EventKind::ResetFailed, EventKind::Lost}).empty()) return std::nullopt;
    return Finding{
        .id = id::kGpuRecovered,
        .severity = Severity::Info,
        .summary = format("The GPU hung earlier, and {}. Work that ran on it then was lost.",
                          open.empty() ? "its driver reset it" : "has run a kernel since"),
        .evidence = quote_events(card.events({EventKind::Hang, EventKind::ResetBegun, EventKind::ResetSucceeded}))};
  }
  const bool resetting = std::ranges::count(open, EventKind::ResetBegun, &LogEvent::kind) > 0;
  Finding finding{.id = id::kGpuHang,
                  .summary = resetting ? "The GPU hung, and its reset has not finished."
                                       : "The GPU hung, and nothing shows that it has recovered.",
                  .evidence = quote_events(open)};
  if (card.machine.quick) finding.fix.push_back({"A kernel that passes ends this fault.", {"gpuready", "doctor"}});
  finding.fix.push_back(card.reset_fix());
  if (has_detail(open, log_detail::kResume)) {
    finding.summary = "The GPU did not wake from sleep, and nothing shows that it has recovered.";
    finding.fix.push_back(
        {"If this follows idle time rather than a suspend, boot with amdgpu.runpm=0 to keep it awake."});
  }
  if (has_detail(open, log_detail::kNoRecovery)) {
    finding.fix.push_back({"Let the driver reset the GPU by itself: boot with amdgpu.gpu_recovery=1."});
  }
  return finding;
}

std::optional<Finding> check_reset_failed(const MonitoredCard& card) {
  const LogEvents failures = card.open_events({EventKind::ResetFailed});
  if (failures.empty()) return std::nullopt;
  if (has_detail(failures, log_detail::kHostGaveUp)) {
    return Finding{.id = id::kGpuResetFailed,
                   .summary = "The host has taken this virtual GPU out of service.",
                   .evidence = quote_events(failures),
                   .fix = {{"Nothing inside this machine mends it. Move it to another host, or ask the host's operator "
                            "to check the card."},
                           card.clear_fix()}};
  }
  return Finding{.id = id::kGpuResetFailed,
                 .summary = "The GPU hung, and its driver could not reset it.",
                 .evidence = quote_events(failures),
                 .fix = {power_cycle_fix(), card.clear_fix()}};
}

std::optional<Finding> check_lost(const MonitoredCard& card) {
  Strings evidence = quote_events(card.events({EventKind::Lost}));
  if (!card.sensors.unreachable.empty()) evidence.push_back(card.sensors.unreachable);
  if (evidence.empty()) return std::nullopt;
  return Finding{.id = id::kGpuLost,
                 .summary = "The GPU has dropped off the bus, and no longer answers.",
                 .evidence = evidence,
                 .fix = {power_cycle_fix(), card.clear_fix()}};
}

std::optional<Finding> check_application_fault(const MonitoredCard& card) {
  const LogEvents faults = card.events({EventKind::ApplicationFault});
  if (faults.empty()) return std::nullopt;
  return Finding{.id = id::kApplicationFault,
                 .severity = Severity::Info,
                 .summary = "A program made a bad access or ran too long on the GPU. That is no fault of the GPU.",
                 .evidence = quote_events(faults),
                 .fix = {{"Run that program under `gpuready watch` to see which call fails."}}};
}

const Topic kHangs{
    {{.id = id::kGpuHang,
      .title = "The GPU has hung",
      .meaning = "The kernel's log has a ring timeout, a scheduler or power firmware that does not answer, an Xid that "
                 "asks for a reset, a failed wake from sleep, or a reset that has only begun. The fault ends when the "
                 "driver logs a successful reset, or when a kernel passes on that GPU. NVIDIA's own verdict, Xid 154 "
                 "or NVML's recovery action, "
                 "stands until the driver withdraws it or a reboot. `gpuready clear` ends one that only the log has.",
      .remedy = "Run a full `gpuready doctor`. If the kernel does not pass, reset the GPU or reboot.",
      .log_signs = {{EventKind::Hang}, {EventKind::ResetBegun}}},
     {.id = id::kGpuHangsRepeatedly,
      .title = "The GPU keeps hanging",
      .meaning = "`serve` or `check` has counted five hangs or resets of this card within a day, reboots included. It "
                 "recovered each time, but each ended the jobs on it. This stands until `gpuready clear`.",
      .remedy = "See in /v1/events which jobs held it. If it was one job each time, look at that job. Otherwise update "
                "the driver and firmware, check power and cooling, and then replace the card."},
     {.id = id::kGpuRecovered,
      .title = "The GPU hung earlier, and works again",
      .meaning = "The kernel's log has a hang, and after it a successful reset; or a kernel has just passed. Programs "
                 "that used the GPU at that moment lost their work.",
      .remedy = "Restart those programs. If hangs keep coming, update the kernel and the firmware, and undo any "
                "overclocking.",
      .log_signs = {{EventKind::ResetSucceeded}, {EventKind::Notice, log_detail::kResetStep}}},
     {.id = id::kGpuResetFailed,
      .title = "The driver could not reset the GPU",
      .meaning = "The driver tried to recover from a hang and gave up, or the host of a virtual GPU did. This is a "
                 "hard fault: a kernel that passes "
                 "does not end it, and the service remembers it until a reboot or `gpuready clear`.",
      .remedy = "Switch the machine off and on. If it comes back, check power and cooling, then replace the card.",
      .log_signs = {{EventKind::ResetFailed}}},
     {.id = id::kGpuLost,
      .title = "The GPU has dropped off the bus",
      .meaning = "Its driver says so (Xid 79 on NVIDIA), its PCI configuration reads as all ones, or the service saw "
                 "it earlier in this boot and it is gone. Changing a card's partitions is no loss. This is a hard "
                 "fault, but a card that was only removed and rescanned is healthy once a kernel passes on it. A card "
                 "that was faulty and is gone after a reboot is lost until `gpuready clear`.",
      .remedy = "Switch the machine off and on. The usual causes are power supply, risers and heat.",
      .log_signs = {{EventKind::Lost}}},
     {.id = id::kApplicationFault,
      .title = "A program faulted on the GPU",
      .meaning = "The driver logged a page fault, an illegal instruction or a job that it had to end, such as Xid 13, "
                 "31 or 43. The GPU is sound, and no node is drained for it.",
      .remedy = "Debug the program. On AMD, also check that it is built for this GPU, with no wrong override.",
      .log_signs = {{EventKind::ApplicationFault}}}},
    {on_each_card<check_hang>, on_each_card<check_reset_failed>, on_each_card<check_lost>,
     on_each_card<check_application_fault>}};

}  // namespace
}  // namespace gpuready
