#include "queries/state_carry.hpp"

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
  for (const auto& card : state.cards) known.push_back(card.second.uuid.text);
  for (auto& [key, card] : state.cards) {
    if (const std::string address = lookup(addresses, card.uuid.text); !address.empty()) {
      card.replaced = false;
      if (address != key) moves[key] = address;
      continue;
    }
    const auto tenant = std::ranges::find(addresses, key, &StringMap::value_type::second);
    if (tenant == addresses.end()) continue;
    const bool is_new = !has(known, tenant->first);
    if (is_new && card.uuid.text.empty()) continue;  // The same card, which has only now told its UUID.
    card.replaced = is_new;
    std::string spare = "was-" + key;
    while (state.cards.contains(spare)) spare.insert(0, "was-");
    moves[key] = spare;
  }
  return moves;
}

}  // namespace

HealthState after_reboot(const HealthState& before) {
  HealthState state{.silences = before.silences, .held_back = before.held_back};
  for (const auto& [key, old] : before.cards) {
    CardMemory card{.name = old.name,
                    .uuid = old.uuid,
                    .replaced = old.replaced,
                    .record = {.hang_times = old.record.hang_times},
                    .was_faulty = old.record.faulty};
    if (old.seen || card.was_faulty || !card.record.hang_times.empty()) state.cards[key] = std::move(card);
  }
  for (const RememberedFault& fault : before.faults) {
    if (fault.lasting() == Lasts::UntilCleared) state.faults.emplace_back(fault).noticed_at = 0;
    const auto old = before.cards.find(fault.card());
    if (fault.card().empty() || old == before.cards.end()) continue;
    CardMemory& card = state.cards[fault.card()];
    card.name = old->second.name;
    card.uuid = old->second.uuid;
    card.replaced = old->second.replaced;
    // An address that only the log named may never have had a card of ours.
    card.was_faulty = card.was_faulty || is_missed(old->second);
    card.faults_at_reboot.push_back(fault.finding.id);
  }
  return state;
}

void follow_cards(const std::vector<Gpu>& gpus, HealthState& state) {
  const StringMap addresses = addresses_of(gpus);
  const StringMap moves = find_moves(addresses, state);
  std::map<std::string, CardMemory> moved;
  for (const auto& [from, to] : moves) moved[to] = std::move(state.cards.extract(from).mapped());
  state.cards.merge(moved);
  for (RememberedFault& fault : state.faults) {
    const auto move = moves.find(fault.card());
    if (move == moves.end()) continue;
    fault.finding.gpus = {move->second};
    for (Fix& fix : fault.finding.fix) std::ranges::replace(fix.command, move->first, move->second);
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
