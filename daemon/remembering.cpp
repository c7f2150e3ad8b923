#include "daemon/remembering.hpp"

#include "checkup/folding.hpp"
#include "daemon/hang_count.hpp"
#include "queries/state_carry.hpp"
#include "queries/state_merge.hpp"
#include "rules/health/evidence.hpp"
#include "rules/state/state.hpp"
#include "rules/topic.hpp"

namespace gpuready {
namespace {

// A fault that comes later than this after the reboot is a new one.
constexpr std::chrono::microseconds kReturnPeriod = std::chrono::days(7);

bool is_hang(const FindingId& id) { return id == id::kGpuHang || id == id::kSmokeHang; }

bool is_on_card(const Snapshot& machine, const Finding& fault, const std::string& card) {
  return std::ranges::any_of(fault.gpus, [&](const std::string& id) { return card_with(machine, id) == card; });
}

bool stands(const Snapshot& machine, const RememberedFault& remembered, const Findings& faults) {
  return std::ranges::any_of(faults, [&](const Finding& fault) {
    return fault.id == remembered.finding.id && (fault.gpus.empty() || is_on_card(machine, fault, remembered.card()));
  });
}

// A kernel that failed for a cause which the quick checks see, such as a missing node, is over when that cause is. But
// only software that was seen to be wrong, such as an override, excuses a wrong answer.
Findings lasting_among(Findings faults) {
  // These come from the memory. Folding would join them with other cards', which last less long.
  std::erase_if(faults, [](const Finding& fault) { return is_kernels_fault(fault.id) && fault.lasts; });
  Findings lasting;
  Findings wrong_answers_and_excuses;
  for (const Finding& fault : faults) {
    const Area area = traits_of(fault.id).area;
    if (lasts_of(fault) != Lasts::WhileSeen && !is_kernels_fault(fault.id)) lasting.push_back(fault);
    const bool may_excuse = fault.basis == Basis::Observed && (area == Area::Environment || area == Area::Install);
    if (may_excuse || fault.id == id::kSmokeWrongResult) wrong_answers_and_excuses.push_back(fault);
  }
  for (const Finding& fault : fold(std::move(wrong_answers_and_excuses))) {
    if (fault.id == id::kSmokeWrongResult) lasting.push_back(fault);
  }
  for (const Finding& fault : fold(std::move(faults))) {
    if (is_kernels_fault(fault.id) && traits_of(fault.id).lasts == Lasts::UntilKernelPasses) lasting.push_back(fault);
  }
  return lasting;
}

// Software that is still broken after a reboot says nothing against the card.
bool has_returned(const RememberedFault& fault, const HealthState& state) {
  const auto card = state.cards.find(fault.card());
  const FindingId& id = fault.finding.id;
  const bool is_cards = is_hang(id) || fault.lasts == Lasts::UntilReboot;
  return card != state.cards.end() && has(card->second.faults_at_reboot, id) && is_cards &&
         std::chrono::microseconds(fault.noticed_at) < kReturnPeriod;
}

RememberedFault fault_on(const Snapshot& machine, const Finding& finding, const std::string& id,
                         const Sighting& sighting) {
  RememberedFault fault{utc_timestamp(sighting.probed.since_1970), sighting.probed.since_boot, finding,
                        lasts_of(finding)};
  fault.finding.gpus = id.empty() ? Strings{} : Strings{card_with(machine, id)};
  fault.finding.folded.clear();
  // So a result from before a `clear` is not remembered anew.
  const auto began = sighting.kernel_began.find(id);
  if (is_kernels_fault(finding.id) && began != sighting.kernel_began.end()) fault.noticed_at = began->second;
  if (fault.lasts != Lasts::UntilCleared && has_returned(fault, machine.state)) {
    fault.lasts = Lasts::UntilCleared;
    fault.finding.evidence.push_back(fault.finding.summary);
    fault.finding.summary = "The fault came back after a reboot, so the GPU stays out until a person clears it.";
    fault.finding.fix = {{"Check the card's seating, power and cooling, and update its firmware; or replace it."}};
  }
  return fault;
}

void remember_card(const Snapshot& machine, const Gpu& gpu, CardMemory& memory) {
  if (!memory.seen) memory.name = gpu.name;
  memory.seen = memory.seen || gpu.bound();
  // Once the driver's count has started again, what was cleared must not hide new errors.
  const CardHealth* health = machine.health.card(gpu.card());
  const auto cleared = memory.counters.find(kUncorrectableCounter);
  if (health != nullptr && health->ecc_uncorrectable && cleared != memory.counters.end() &&
      health->ecc_uncorrectable < cleared->second) {
    memory.counters.erase(cleared);
  }
  if (health == nullptr || health->recovery_action != RecoveryAction::None) return;
  for (const LogEvent& verdict : with_detail(log_events(machine.kernel_log, gpu.card()), log_detail::kVerdict)) {
    memory.void_through = std::max(memory.void_through.value_or(0), verdict.sequence);
  }
}

bool is_faulty(const Snapshot& machine, const Findings& faults, const std::string& card) {
  return std::ranges::any_of(faults, [&](const Finding& fault) {
    const Area area = traits_of(fault.id).area;
    return !fault.demanded && (area == Area::Health || area == Area::Driver) && is_on_card(machine, fault, card);
  });
}

bool has_open_hang(const HealthState& state, const std::string& card) {
  return std::ranges::any_of(
      state.faults, [&](const RememberedFault& fault) { return is_hang(fault.finding.id) && fault.card() == card; });
}

// A hang that names no card stops each of that vendor's, but is counted against none of several.
bool hang_may_be_anothers(const Snapshot& machine, const std::string& card) {
  const LogEvents events = log_events(machine.kernel_log, card);
  const auto is_soft_on = [&](const std::string& named) {
    return std::ranges::any_of(events, [&](const LogEvent& one) { return is_soft_event(one) && one.card == named; });
  };
  return is_soft_on("") && !is_soft_on(card) && !kernel_failed_on(machine, card) && one_per_card(machine).size() > 1;
}

}  // namespace

std::string card_with(const Snapshot& machine, const std::string& id) {
  const Gpu* gpu = machine.gpu(id);
  return gpu != nullptr ? gpu->card() : id;
}

void remember(const Snapshot& machine, const Findings& faults, const Sighting& sighting, HealthState& state) {
  for (const RememberedFault& fault : state.faults) {
    if (is_disproved(machine, fault) && !stands(machine, fault, faults)) {
      state.cards[fault.card()].ended_at[name_of(fault.finding.id)] = sighting.probed.since_boot;
    }
  }
  HealthState found;
  for (const Finding& finding : lasting_among(faults)) {
    for (const std::string& id : finding.gpus.empty() ? Strings{""} : finding.gpus) {
      RememberedFault fault = fault_on(machine, finding, id, sighting);
      const auto card = state.cards.find(fault.card());
      if (card == state.cards.end() || fault.noticed_at >= card->second.cleared_at) found.faults.push_back(fault);
    }
  }
  for (const Gpu* gpu : one_per_card(machine)) {
    const std::string& card = gpu->card();
    const bool faulty = is_faulty(machine, faults, card);
    if (!gpu->bound() && !faulty && !state.cards.contains(card)) continue;
    CardMemory& memory = state.cards[card];
    remember_card(machine, *gpu, memory);
    CardRecord record = memory.record;
    record.faulty = faulty;
    const HangEpisode episode{.was_open = has_open_hang(state, card),
                              .is_open = has_open_hang(found, card) && !hang_may_be_anothers(machine, card)};
    if (const auto repeated = count_hangs(machine, card, episode, sighting.probed, record)) {
      found.faults.push_back(fault_on(machine, *repeated, gpu->id, sighting));
    }
    if (record != memory.record) (memory.record = std::move(record)).revision++;
  }
  merge_state(found, state);
  follow_cards(machine.gpus, state);
}

void remember_passes(const Snapshot& machine, const Strings& gpus, std::optional<uint64_t> log_position,
                     HealthState& state) {
  for (const Gpu& gpu : machine.gpus) {
    if (has(gpus, gpu.id)) state.cards[gpu.card()].has_passed = true;
  }
  for (const LogEvent& event : log_events(machine.kernel_log)) {
    if (!is_soft_event(event) || event.sequence > log_position) continue;
    const bool all_passed = std::ranges::all_of(machine.bound_gpus(event.vendor), [&](const Gpu* gpu) {
      return has(gpus, gpu->id) || (!event.card.empty() && event.card != gpu->card());
    });
    if (!all_passed || gpus.empty()) continue;
    std::optional<uint64_t>& mark = state.cards[event.card].passed_after;
    mark = std::max(mark.value_or(0), event.sequence);
  }
}

void clear_cards(const Snapshot& machine, const Strings& cards, const Moment& now, HealthState& state) {
  std::erase_if(state.faults, [&](const RememberedFault& fault) { return has(cards, fault.card()); });
  for (const std::string& card : cards) {
    CardMemory& memory = state.cards[card];
    memory.cleared_at = now.since_boot;
    memory.cleared_on = utc_timestamp(now.since_1970);
    memory.cleared_through = std::max(memory.cleared_through, machine.kernel_log.last_sequence);
    memory.record = {.resets_counted = machine.kernel_log.readable ? logged_resets(machine, card).count
                                                                   : memory.record.resets_counted};
    memory.was_faulty = false;
    memory.faults_at_reboot.clear();
    if (std::ranges::count(machine.gpus, card, &Gpu::card) == 0) memory.seen = false;
    const CardHealth* health = machine.health.card(card);
    if (health == nullptr) continue;
    if (const uint64_t count = health->ecc_uncorrectable.value_or(0)) memory.counters[kUncorrectableCounter] = count;
    if (health->repair_failed) memory.counters[kFailedRepairCounter] = 1;
  }
}

}  // namespace gpuready
