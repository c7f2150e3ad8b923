#include "rules/state/state.hpp"

#include "queries/log_events.hpp"
#include "queries/state_carry.hpp"
#include "rules/health/monitored_card.hpp"

namespace gpuready {
namespace {

bool is_dealt_with(const LogLine& line, const HealthState& state) {
  static constexpr EventKind kLasting[] = {EventKind::Hang,
                                           EventKind::RepairPending,
                                           EventKind::ResetFailed,
                                           EventKind::Lost,
                                           EventKind::EccUncorrectable,
                                           EventKind::Overheated,
                                           EventKind::InterconnectFault};
  const auto memory = state.cards.find(line.card);
  const auto meaning = memory == state.cards.end() ? std::nullopt : meaning_of(line);
  if (!meaning) return false;
  const CardMemory& card = memory->second;
  const bool asks_for_action = meaning->detail == log_detail::kVerdict && meaning->kind != EventKind::ResetSucceeded;
  if (asks_for_action && line.sequence <= card.void_through) return true;
  if (is_soft_event(*meaning)) return line.sequence <= std::max(card.cleared_through, card.passed_after);
  return has(kLasting, meaning->kind) && line.sequence <= card.cleared_through;
}

void subtract_cleared(const CardMemory& memory, CardHealth& card) {
  if (memory.counters.contains(kFailedRepairCounter)) card.repair_failed = false;
  const auto cleared = memory.counters.find(kUncorrectableCounter);
  // A smaller count is of a driver that has started again, so all of it is new.
  if (cleared == memory.counters.end() || card.ecc_uncorrectable < cleared->second) return;
  card.ecc_uncorrectable = card.ecc_uncorrectable.value_or(0) - cleared->second;
  if (card.ecc_uncorrectable == 0) card.ecc_sources.clear();
}

// What the memory adds to a finding: when, and what ends it.
void add_story(const RememberedFault& fault, Finding& finding) {
  const Lasts lasts = fault.lasting();
  add_once(finding.evidence, format("seen at {}; it stands until {}`gpuready clear`", fault.since,
                                    lasts == Lasts::UntilCleared  ? ""
                                    : lasts == Lasts::UntilReboot ? "a reboot or "
                                                                  : "the service's kernel passes, a reboot or "));
  const auto clears = [](const Fix& fix) { return has(fix.command, "clear"); };
  if (lasts == Lasts::UntilCleared && !fault.card().empty() && std::ranges::none_of(finding.fix, clears)) {
    finding.fix.push_back(clear_fix_for(fault.card()));
  }
}

// Takes from the finding the GPUs that have one with its id already, and says whether any is left.
bool is_news(Finding& finding, const Findings& findings) {
  const bool yields_to_newer_result = is_kernels_fault(finding.id) && lasts_of(finding) == Lasts::UntilKernelPasses;
  for (const Finding& other : findings) {
    const bool is_newer_result = yields_to_newer_result && is_kernels_fault(other.id) && stops_compute(other, {});
    if (!is_newer_result && (other.id != finding.id || other.severity != finding.severity)) continue;
    if (finding.gpus.empty() && !other.gpus.empty()) continue;
    std::erase_if(finding.gpus, [&](const std::string& id) { return has(other.gpus, id); });
    if (finding.gpus.empty()) return false;
  }
  return true;
}

// Removing a card and rescanning the bus is a step of firmware updates, so a kernel that passes ends this.
Finding vanished_gpu(const std::string& card, const CardMemory& memory) {
  return {.id = id::kGpuLost,
          .gpus = {card},
          .summary = memory.seen ? format("GPU {} has vanished since this machine started.", card)
                                 : format("A GPU was faulty, and {} is gone since the reboot.", card),
          .evidence = {format("the service saw {} at {}, and the kernel no longer lists it",
                              memory.name.empty() ? "a GPU" : memory.name, card)},
          .fix = {{.text = "Switch the machine off and on. If the card stays away or goes again, check its seating, "
                           "riser and power cables."},
                  {.text = "If it was removed on purpose, forget it.", .command = {"sudo", "gpuready", "clear", card}}},
          .lasts = memory.seen ? Lasts::UntilKernelPasses : Lasts::UntilCleared};
}

Snapshot without_cleared(Snapshot machine) {
  const HealthState& state = machine.state;
  std::erase_if(machine.kernel_log.events, [&](const LogLine& line) { return is_dealt_with(line, state); });
  for (auto* source : {&machine.health.sysfs, &machine.health.nvml}) {
    if (!*source) continue;
    for (CardHealth& card : **source) {
      if (const auto memory = state.cards.find(card.card); memory != state.cards.end()) {
        subtract_cleared(memory->second, card);
      }
    }
  }
  return machine;
}

void add_vanished(const Snapshot& machine, Findings& findings) {
  if (!machine.system.pci_visible || !machine.checked("gpus")) return;
  for (const auto& [card, memory] : machine.state.cards) {
    if (!is_missed(memory) || std::ranges::count(machine.gpus, card, &Gpu::card) > 0) continue;
    Finding lost = vanished_gpu(card, memory);
    // It may be one that has a new address, and that tells its UUID once its driver has started.
    const auto is_nameless = [](const Gpu& gpu) { return gpu.identity().empty() && !gpu.integrated; };
    if (!memory.seen && !memory.uuid.text.empty() && std::ranges::any_of(machine.gpus, is_nameless)) {
      lost.lasts = Lasts::WhileSeen;
    }
    const auto is_remembered = [&](const RememberedFault& fault) {
      return fault.finding.id == lost.id && fault.card() == lost.gpus.front() && fault.lasting() >= lasts_of(lost);
    };
    if (std::ranges::none_of(machine.state.faults, is_remembered) && is_news(lost, findings)) findings.push_back(lost);
  }
}

void add_remembered(const Snapshot& machine, const RememberedFault& fault, Findings& findings) {
  const auto memory = machine.state.cards.find(fault.card());
  if (is_disproved(machine, fault) || (memory != machine.state.cards.end() && memory->second.replaced)) return;
  Finding finding = fault.finding;
  finding.lasts = fault.lasting();
  finding.gpus = fault.card().empty() ? Strings{} : gpu_ids_on(machine, fault.card());
  for (Finding& live : findings) {
    const bool is_same = live.id == finding.id && live.severity == finding.severity && !live.gpus.empty() &&
                         has(finding.gpus, live.gpus.front()) && lasts_of(live) <= fault.lasting();
    if (is_same) add_story(fault, live);
  }
  add_story(fault, finding);
  if (is_news(finding, findings)) findings.push_back(std::move(finding));
}

}  // namespace

bool is_soft_event(const LogMeaning& event) {
  return (event.kind == EventKind::Hang || event.kind == EventKind::ResetBegun) && event.detail != log_detail::kVerdict;
}

bool is_disproved(const Snapshot& machine, const RememberedFault& fault) {
  if (fault.lasting() != Lasts::UntilKernelPasses) return false;
  const std::string card = fault.card();
  const Strings gpus = gpu_ids_on(machine, card);
  // One partition's pass says nothing of another's.
  const auto was_tried = [&](const std::string& id) {
    const Gpu* gpu = machine.gpu(id);
    return gpu == nullptr || machine.withheld(*gpu) || std::ranges::count(machine.smoke, id, &SmokeResult::gpu) > 0;
  };
  const bool passed = std::ranges::all_of(gpus, was_tried) && std::ranges::any_of(machine.smoke, [&](const auto& row) {
                        return row.proves_gpu() && (card.empty() || has(gpus, row.gpu));
                      });
  // A reset that outlasts the hang in the log came after it. While both are there, the rules judge them.
  const bool was_reset = std::ranges::any_of(log_events(machine.kernel_log, card), [&](const LogEvent& event) {
    return event.kind == EventKind::ResetSucceeded || (event.kind == EventKind::Started && event.card == card);
  });
  return passed || (was_reset && fault.finding.id == id::kGpuHang);
}

Findings apply_rules_with_state(const Snapshot& machine) {
  const bool any_cleared = std::ranges::any_of(machine.state.cards, [](const auto& card) {
    return card.second.cleared_through || card.second.passed_after || card.second.void_through ||
           !card.second.counters.empty();
  });
  Findings findings = any_cleared ? apply_rules(without_cleared(machine)) : apply_rules(machine);
  add_vanished(machine, findings);
  for (const RememberedFault& fault : machine.state.faults) add_remembered(machine, fault, findings);
  return findings;
}

}  // namespace gpuready
