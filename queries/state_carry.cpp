#include "queries/state_carry.hpp"

#include "queries/selector.hpp"
#include "queries/state_merge.hpp"

namespace gpuready {
namespace {

// By UUID. One that two cards claim identifies neither.
StringMap addresses_of(const std::vector<Gpu>& gpus) {
  StringMap addresses;
  Strings shared;
  for (const Gpu& gpu : gpus) {
    if (gpu.identity().empty()) continue;
    if (addresses.try_emplace(gpu.identity(), gpu.card()).first->second != gpu.card()) shared.push_back(gpu.identity());
  }
  std::erase_if(addresses, [&](const auto& entry) { return has(shared, entry.first); });
  return addresses;
}

// The new key of each card that needs one. It marks the cards that have been replaced.
StringMap find_moves(const StringMap& addresses, HealthState& state) {
  StringMap moves;
  Strings known;
  for (const auto& card : state.cards) {
    if (!card.second.replaced) known.push_back(card.second.uuid.text);
  }
  for (auto& [key, card] : state.cards) {
    if (const std::string address = lookup(addresses, card.uuid.text); !address.empty()) {
      card.replaced = false;
      if (address != key) moves[key] = address;
      continue;
    }
    const auto tenant = std::ranges::find(addresses, key, &StringMap::value_type::second);
    // A record with no UUID is of the same card, which has only now told it.
    if (tenant == addresses.end() || card.uuid.text.empty()) continue;
    card.replaced = !has(known, tenant->first);
    std::string spare = "was-" + key;
    while (state.cards.contains(spare)) spare.insert(0, "was-");
    moves[key] = spare;
  }
  return moves;
}

CardMemory card_after_reboot(const CardMemory& old) {
  return {.name = old.name,
          .uuid = old.uuid,
          .replaced = old.replaced,
          .record = {.hang_times = old.record.hang_times},
          .cleared_on = old.cleared_on,
          .was_faulty = old.record.faulty || (old.was_faulty && !old.seen)};
}

void carry_fault(RememberedFault fault, const HealthState& before, HealthState& state) {
  const auto old = before.cards.find(fault.card());
  if (old != before.cards.end()) {
    CardMemory& card = state.cards.try_emplace(old->first, card_after_reboot(old->second)).first->second;
    // An address that only the log named may never have had a card of ours.
    card.was_faulty = card.was_faulty || is_missed(old->second);
    card.faults_at_reboot.push_back(fault.finding.id);
    // It came after that clear, whatever the dates say.
    if (fault.since <= card.cleared_on) card.cleared_on.clear();
    // A card that has vanished is given the benefit of the doubt, but not in two boots running.
    if (name_of(fault.finding.id) == "gpu-lost" && has(old->second.faults_at_reboot, fault.finding.id)) {
      fault.lasts = Lasts::UntilCleared;
    }
  }
  fault.noticed_at = 0;
  if (fault.lasting() == Lasts::UntilCleared) state.faults.push_back(std::move(fault));
}

// With no UUID, a twin may take the address of a faulty card that is gone. Then it is the twin's that is missed.
void miss_twins_too(const HealthState& before, HealthState& state) {
  Strings models;
  for (const auto& [key, card] : state.cards) {
    if (card.was_faulty && card.uuid.text.empty()) models.push_back(card.name);
  }
  for (const auto& [key, old] : before.cards) {
    if (old.seen && old.uuid.text.empty() && has(models, old.name)) state.cards[key].was_faulty = true;
  }
}

}  // namespace

HealthState after_reboot(const HealthState& before) {
  HealthState state{.silences = before.silences, .held_back = before.held_back};
  for (const auto& entry : before.cards) {
    const CardMemory& old = entry.second;
    CardMemory card = card_after_reboot(old);
    const auto is_its = [&](const auto& silence) {
      return parse_finding_choice(silence.first).selector == entry.first;
    };
    const bool matters = old.seen || card.was_faulty || !card.record.hang_times.empty();
    if (matters || std::ranges::any_of(before.silences, is_its)) state.cards[entry.first] = std::move(card);
  }
  for (const RememberedFault& fault : before.faults) carry_fault(fault, before, state);
  miss_twins_too(before, state);
  return state;
}

void follow_cards(const std::vector<Gpu>& gpus, HealthState& state) {
  const StringMap addresses = addresses_of(gpus);
  const StringMap moves = find_moves(addresses, state);
  std::map<std::string, CardMemory> moved;
  for (const auto& [from, to] : moves) moved[to] = std::move(state.cards.extract(from).mapped());
  merge_cards(moved, state);
  for (RememberedFault& fault : state.faults) {
    const auto move = moves.find(fault.card());
    if (move == moves.end()) continue;
    fault.finding.gpus = {move->second};
    for (Fix& fix : fault.finding.fix) std::ranges::replace(fix.command, move->first, move->second);
  }
  for (const auto& [key, term] : std::exchange(state.silences, {})) {
    const FindingChoice choice = parse_finding_choice(key);
    const std::string moved_to = choice.selector ? lookup(moves, *choice.selector) : "";
    Term& kept = state.silences[moved_to.empty() ? key : choice.id + ':' + moved_to];
    if (term.revision > kept.revision) kept = term;
  }
  for (const auto& [uuid, address] : addresses) {
    if (const auto card = state.cards.find(address); card != state.cards.end()) card->second.uuid.text = uuid;
  }
}

HealthState state_for(const Snapshot& machine, StoredState stored) {
  HealthState state =
      stored.boot_id == machine.system.boot_id.text ? std::move(stored.state) : after_reboot(stored.state);
  follow_cards(machine.gpus, state);
  return state;
}

}  // namespace gpuready
