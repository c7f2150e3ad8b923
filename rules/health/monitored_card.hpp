#pragma once

#include "rules/health/evidence.hpp"
#include "rules/topic.hpp"

namespace gpuready {

// A card whose health is judged: one that is listed, or one that only the kernel's log still names.
struct MonitoredCard {
  const Snapshot& machine;
  std::string id;  // As Gpu::card() gives it.
  Vendor vendor;
  const CardHealth& sensors;  // All unset if it is asleep or gone.

  // A message that names no card is left to the card that the driver went on to reset, if it did.
  [[nodiscard]] LogEvents events(std::initializer_list<EventKind> kinds) const;
  // Those that no successful reset has ended.
  [[nodiscard]] LogEvents open_events(std::initializer_list<EventKind> kinds) const;
  // The other cards of its model and maker that are awake.
  [[nodiscard]] std::vector<const CardHealth*> twins() const;
  // Made for servers, where cards are fitted and set alike.
  [[nodiscard]] bool is_for_servers() const;
  // Evidence, if NVML now asks for one of these.
  [[nodiscard]] Strings asked_actions(std::initializer_list<RecoveryAction> actions) const;
  [[nodiscard]] Fix reset_fix() const;
  [[nodiscard]] Fix clear_fix() const;
};

Fix clear_fix_for(const std::string& card);

using HealthCheck = std::optional<Finding> (*)(const MonitoredCard& card);

// Runs the check on each card, and names the card's GPUs in its finding.
void check_each_card(const Snapshot& machine, Findings& findings, HealthCheck check);

template <HealthCheck check>
void on_each_card(const Snapshot& machine, Findings& findings) {
  check_each_card(machine, findings, check);
}

}  // namespace gpuready
