#include "rules/health/monitored_card.hpp"

#include "knowledge/amd_targets.hpp"
#include "queries/log_events.hpp"

namespace gpuready {
namespace {

// Each card's vendor. A card that a virtual machine holds is that machine's concern.
std::map<std::string, Vendor> cards_to_judge(const Snapshot& machine) {
  std::map<std::string, Vendor> cards;
  for (const LogEvent& event : log_events(machine.kernel_log)) {
    if (!event.card.empty()) cards[event.card] = event.vendor;
  }
  for (const Gpu& gpu : machine.gpus) {
    cards[gpu.card()] = gpu.vendor;
    if (!gpu.driver.empty() && !gpu.bound()) cards.erase(gpu.card());
  }
  return cards;
}

bool belongs_to_another_job(const Snapshot& machine, const std::string& card) {
  bool withheld = false;
  bool has_other = false;
  for (const Gpu* gpu : machine.bound_gpus()) {
    if (gpu->card() != card) {
      has_other = has_other || !machine.withheld(*gpu);
    } else if (machine.withheld(*gpu)) {
      withheld = true;
    } else {
      return false;
    }
  }
  return withheld && has_other;
}

// i915 reports a hang after the reset that ended it.
bool reset_ends(const LogEvent& reset, const LogEvent& hang) {
  constexpr uint64_t kReportingDelay = 5'000'000;
  return reset.position > hang.position ||
         (hang.vendor == Vendor::Intel && hang.microseconds - reset.microseconds < kReportingDelay);
}

}  // namespace

LogEvents MonitoredCard::events(std::initializer_list<EventKind> kinds) const {
  LogEvents found = card_events(machine, id, vendor, kinds);
  // NVML gives the verdict of this moment, and the driver logs none after a reset.
  if (sensors.recovery_action == RecoveryAction::None) {
    std::erase_if(found, [](const LogEvent& event) {
      return event.detail == log_detail::kVerdict && event.kind != EventKind::ResetSucceeded;
    });
  }
  if (std::ranges::count(found, "", &LogEvent::card) == 0) return found;
  const LogEvents all = log_events(machine.kernel_log);
  std::erase_if(found, [&](const LogEvent& event) {
    if (!event.card.empty()) return false;
    const auto reset = std::ranges::find_if(all, [&](const LogEvent& later) {
      const bool is_reset = later.kind == EventKind::ResetBegun || later.kind == EventKind::ResetSucceeded;
      return is_reset && later.position >= event.position && later.vendor == vendor && !later.card.empty();
    });
    return reset != all.end() && reset->card != id;
  });
  return found;
}

LogEvents MonitoredCard::open_events(std::initializer_list<EventKind> kinds) const {
  LogEvents open = events(kinds);
  const LogEvents resets = events({EventKind::ResetSucceeded});
  std::erase_if(open, [&](const LogEvent& event) {
    // After a failed attempt the driver tries another method. Its final word stands.
    const bool is_final = event.kind == EventKind::ResetFailed && event.detail != log_detail::kResetAttempt;
    return !is_final && !resets.empty() && reset_ends(resets.back(), event);
  });
  return open;
}

Strings MonitoredCard::asked_actions(std::initializer_list<RecoveryAction> actions) const {
  if (!sensors.recovery_action || !has(actions, *sensors.recovery_action)) return {};
  return {format("{}: NVML's recovery action is {}", id, name_of(*sensors.recovery_action))};
}

Fix MonitoredCard::reset_fix() const {
  if (vendor == Vendor::Nvidia && contains(id, ":")) {
    return {"End the programs that use the GPU and reset it, or reboot.",
            {"sudo", "nvidia-smi", "--gpu-reset", "-i", id}};
  }
  return {"Save your work and reboot, which resets the GPU.", {"sudo", "reboot"}};
}

Fix MonitoredCard::clear_fix() const { return clear_fix_for(id); }

Fix clear_fix_for(const std::string& card) {
  return {"Once it is dealt with, forget the fault.", {"sudo", "gpuready", "clear", card}};
}

std::vector<const CardHealth*> MonitoredCard::twins() const {
  std::vector<const CardHealth*> found;
  const auto own = std::ranges::find(machine.gpus, id, &Gpu::card);
  if (own == machine.gpus.end()) return found;
  for (const Gpu* other : one_per_card(machine)) {
    if (other->card() == id || other->vendor_id != own->vendor_id || other->device_id != own->device_id) continue;
    const CardHealth* twin = machine.health.card(other->card());
    if (twin == nullptr || !twin->unreachable.empty()) continue;
    if (lookup(twin->settings, card_setting::kBoard) == lookup(sensors.settings, card_setting::kBoard)) {
      found.push_back(twin);
    }
  }
  return found;
}

bool MonitoredCard::is_for_servers() const {
  if (vendor != Vendor::Amd) return sensors.ecc_uncorrectable.has_value();
  const auto own = std::ranges::find(machine.gpus, id, &Gpu::card);
  return own != machine.gpus.end() && amd_target(own->target).compute_only;
}

void check_each_card(const Snapshot& machine, Findings& findings, HealthCheck check) {
  static const CardHealth kUnread;
  for (const auto& [card, vendor] : cards_to_judge(machine)) {
    const CardHealth* sensors = machine.health.card(card);
    auto finding = check({machine, card, vendor, sensors == nullptr ? kUnread : *sensors});
    if (!finding) continue;
    finding->gpus = gpu_ids_on(machine, card);
    if (belongs_to_another_job(machine, card)) {
      finding->severity = Severity::Info;
      finding->summary += " That GPU was not given to this container or job.";
    }
    findings.push_back(std::move(*finding));
  }
}

}  // namespace gpuready
