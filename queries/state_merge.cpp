#include "queries/state_merge.hpp"

namespace gpuready {
namespace {

void merge_card(const CardMemory& more, CardMemory& card) {
  card.cleared_through = std::max(card.cleared_through, more.cleared_through);
  card.passed_after = std::max(card.passed_after, more.passed_after);
  card.void_through = std::max(card.void_through, more.void_through);
  card.cleared_on = std::max(card.cleared_on, more.cleared_on);
  card.has_passed = card.has_passed || more.has_passed;
  for (const auto& [id, moment] : more.ended_at) card.ended_at[id] = std::max(card.ended_at[id], moment);
  if (card.name.empty()) card.name = more.name;
  if (card.uuid.text.empty()) card.uuid = more.uuid;
  if (more.cleared_at > card.cleared_at) {
    card.cleared_at = more.cleared_at;
    card.seen = more.seen;
    card.counters = more.counters;
    card.record = more.record;
    card.was_faulty = more.was_faulty;
    card.faults_at_reboot = more.faults_at_reboot;
  } else if (more.cleared_at == card.cleared_at) {
    card.seen = card.seen || more.seen;
    // Between two clears, counters are only ever dropped.
    std::erase_if(card.counters, [&](const auto& counter) { return !more.counters.contains(counter.first); });
    if (more.record.revision > card.record.revision) card.record = more.record;
    card.was_faulty = card.was_faulty || more.was_faulty;
    for (const FindingId& id : more.faults_at_reboot) add_once(card.faults_at_reboot, id);
  }
}

void merge_terms(const std::map<std::string, Term>& more, std::map<std::string, Term>& terms) {
  for (const auto& [key, term] : more) {
    if (term.revision > terms[key].revision) terms[key] = term;
  }
}

bool is_over(const RememberedFault& fault, const CardMemory& card) {
  const auto ended = card.ended_at.find(name_of(fault.finding.id));
  const bool has_ended =
      fault.lasting() == Lasts::UntilKernelPasses && ended != card.ended_at.end() && fault.noticed_at < ended->second;
  const bool cleared_in_its_boot = fault.noticed_at == 0 && !card.cleared_on.empty() && fault.since <= card.cleared_on;
  return has_ended || cleared_in_its_boot || fault.noticed_at < card.cleared_at;
}

}  // namespace

void merge_cards(const std::map<std::string, CardMemory>& more, HealthState& state) {
  for (const auto& [name, card] : more) merge_card(card, state.cards.try_emplace(name, card).first->second);
}

void merge_state(const HealthState& more, HealthState& state) {
  merge_cards(more.cards, state);
  std::vector<RememberedFault> faults = std::exchange(state.faults, {});
  append(faults, more.faults);
  const auto order = [](const RememberedFault& fault) {
    return std::tuple(fault.noticed_at, fault.card(), fault.finding.id);
  };
  std::ranges::stable_sort(faults, {}, order);
  for (RememberedFault& fault : faults) {
    const auto card = state.cards.find(fault.card());
    if (card != state.cards.end() && is_over(fault, card->second)) continue;
    const auto older = std::ranges::find_if(state.faults, [&](const RememberedFault& kept) {
      return kept.finding.id == fault.finding.id && kept.card() == fault.card();
    });
    if (older != state.faults.end() && older->lasting() >= fault.lasting()) continue;
    if (older != state.faults.end()) state.faults.erase(older);
    state.faults.push_back(std::move(fault));
  }
  merge_terms(more.silences, state.silences);
  merge_terms(more.held_back, state.held_back);
}

}  // namespace gpuready
