#include "queries/state_merge.hpp"

namespace gpuready {
namespace {

void merge_card(const CardMemory& more, CardMemory& card) {
  card.cleared_through = std::max(card.cleared_through, more.cleared_through);
  card.passed_after = std::max(card.passed_after, more.passed_after);
  card.has_passed = card.has_passed || more.has_passed;
  for (const auto& [id, moment] : more.ended_at) card.ended_at[id] = std::max(card.ended_at[id], moment);
  if (card.name.empty()) card.name = more.name;
  if (more.cleared_at > card.cleared_at) {
    card.cleared_at = more.cleared_at;
    card.seen = more.seen;
    card.counters = more.counters;
  } else if (more.cleared_at == card.cleared_at) {
    card.seen = card.seen || more.seen;
    // Between two clears, counters are only ever dropped.
    std::erase_if(card.counters, [&](const auto& counter) { return !more.counters.contains(counter.first); });
  }
}

bool is_over(const RememberedFault& fault, const CardMemory& card) {
  const auto ended = card.ended_at.find(name_of(fault.finding.id));
  return fault.noticed_at < card.cleared_at || (ended != card.ended_at.end() && fault.noticed_at < ended->second);
}

}  // namespace

void merge_state(const HealthState& more, HealthState& state) {
  for (const auto& [name, card] : more.cards) merge_card(card, state.cards.try_emplace(name, card).first->second);
  std::vector<RememberedFault> faults = std::exchange(state.faults, {});
  append(faults, more.faults);
  const auto order = [](const RememberedFault& fault) {
    return std::tuple(fault.noticed_at, fault.card(), fault.finding.id);
  };
  std::ranges::stable_sort(faults, {}, order);
  for (RememberedFault& fault : faults) {
    const auto card = state.cards.find(fault.card());
    const bool cleared = card != state.cards.end() && is_over(fault, card->second);
    const bool known = std::ranges::any_of(state.faults, [&](const RememberedFault& older) {
      return older.finding.id == fault.finding.id && older.card() == fault.card();
    });
    if (!cleared && !known) state.faults.push_back(std::move(fault));
  }
}

}  // namespace gpuready
