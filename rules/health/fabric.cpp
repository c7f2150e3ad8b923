// The links between GPUs: AMD's XGMI and NVIDIA's NVLink.

#include <bit>

#include "rules/health/monitored_card.hpp"

namespace gpuready {
namespace {

Fix retrain_links_fix() {
  return {"Reboot, which trains the links again. If it returns, reseat or replace the bridge or board."};
}

std::optional<Finding> check_interconnect(const MonitoredCard& card) {
  const LogEvents events = card.events({EventKind::InterconnectFault});
  Finding finding{.id = id::kInterconnectFault,
                  .severity = has_detail(events, log_detail::kFatal) ? Severity::Error : Severity::Warning,
                  .summary = "An NVLink has failed, so jobs that span GPUs may hang or abort.",
                  .evidence = quote_events(events),
                  .fix = {retrain_links_fix(), card.clear_fix()}};
  append(finding.evidence, card.asked_actions({RecoveryAction::DrainPeers, RecoveryAction::RecoverDomain}));
  if (finding.evidence.empty()) return std::nullopt;
  if (with_detail(events, log_detail::kVerdict).size() == events.size()) {
    finding.summary = "NVIDIA's driver asks that the traffic between GPUs be stopped, so that it can recover.";
    finding.fix.front() = {"End the jobs that span GPUs. The driver then logs whether it needs more."};
  }
  return finding;
}

Finding degraded_fabric(std::string summary, Strings evidence) {
  return {.id = id::kFabricDegraded,
          .severity = Severity::Warning,
          .summary = std::move(summary),
          .evidence = std::move(evidence),
          .fix = {retrain_links_fix()}};
}

// The cards of this model, by hive. Those in none are under 0: the driver makes up a hive for a lone card's partitions.
std::map<uint64_t, std::vector<const Gpu*>> hives_of_model(const Snapshot& machine, const Gpu& model) {
  std::map<uint64_t, std::vector<const Gpu*>> by_id;
  for (const Gpu* gpu : one_per_card(machine)) {
    if (gpu->kfd_node && gpu->device_id == model.device_id) by_id[gpu->hive_id].push_back(gpu);
  }
  std::map<uint64_t, std::vector<const Gpu*>> hives{{0, {}}};
  for (const auto& [id, cards] : by_id) append(hives[cards.size() > 1 ? id : 0], cards);
  return hives;
}

// Bridges and boards join two, four or eight cards. A card or two beside whole hives may simply have no bridge.
std::optional<Finding> check_lone_card(const Gpu& own, const std::map<uint64_t, std::vector<const Gpu*>>& hives) {
  const size_t alone = hives.at(0).size();
  for (const auto& [id, cards] : hives) {
    if (id == 0 || (std::has_single_bit(cards.size()) && alone < cards.size())) continue;
    return degraded_fabric(
        "The GPU is in no XGMI hive, although its twins are, so its copies to them go over PCIe.",
        {format("{}: KFD lists it in no hive, beside a hive of {} such cards", own.card(), cards.size())});
  }
  return std::nullopt;
}

// A link that is down costs both of its ends, so in a hive of four no count has a majority.
std::optional<Finding> fewer_links(const std::string& card, int own, const std::vector<int>& others,
                                   std::string_view kind) {
  const auto richer = std::ranges::count_if(others, [&](int links) { return links > own; });
  if (richer == 0 || richer * 2 < std::ssize(others)) return std::nullopt;
  return degraded_fabric(
      format("The GPU has fewer {}s up than its twins, so jobs that span GPUs are slower.", kind),
      {format("{}: {} up; its twins have up to {}", card, counted(own, kind), std::ranges::max(others))});
}

std::optional<Finding> check_xgmi(const MonitoredCard& card) {
  const Snapshot& machine = card.machine;
  const auto own = std::ranges::find(machine.gpus, card.id, &Gpu::card);
  if (own == machine.gpus.end() || !own->kfd_node || machine.kfd.hidden_nodes + machine.kfd.unreadable_nodes > 0) {
    return std::nullopt;
  }
  const auto hives = hives_of_model(machine, *own);
  if (has(hives.at(0), &*own)) return check_lone_card(*own, hives);
  std::vector<int> peers;
  std::vector<int> links;
  for (const Gpu* mate : hives.at(own->hive_id)) {
    if (mate == &*own) continue;
    peers.push_back(static_cast<int>(mate->kfd_links) - 1);
    const CardHealth* health = machine.health.card(mate->card());
    if (health != nullptr && health->fabric_links) links.push_back(*health->fabric_links);
  }
  const int own_peers = static_cast<int>(own->kfd_links) - 1;
  if (auto finding = fewer_links(card.id, std::max(own_peers, 0), peers, "XGMI link")) return finding;
  return card.sensors.fabric_links ? fewer_links(card.id, *card.sensors.fabric_links, links, "XGMI link")
                                   : std::nullopt;
}

// No count is right in itself: a sound H100 PCIe has 12 of 18 links up, and one with no bridge has none.
std::optional<Finding> check_nvlink(const MonitoredCard& card) {
  if (card.vendor != Vendor::Nvidia || !card.sensors.fabric_links || card.sensors.mig_instances) return std::nullopt;
  std::vector<int> linked;
  for (const CardHealth* twin : card.twins()) {
    if (twin->mig_instances) return std::nullopt;  // MIG takes down the links to that card.
    if (const int links = twin->fabric_links.value_or(0); links > 0) linked.push_back(links);
  }
  // With an odd number linked, one of them lacks its partner.
  if (*card.sensors.fabric_links == 0 && linked.size() % 2 == 0 && linked.size() <= 4) return std::nullopt;
  return fewer_links(card.id, *card.sensors.fabric_links, linked, "NVLink");
}

const Topic kFabric{
    {{.id = id::kInterconnectFault,
      .title = "An NVLink has failed",
      .meaning =
          "The driver logged Xid 74, a fatal Xid from 144 to 150 or a fatal error of an NVSwitch, or it asks that "
          "the traffic between GPUs be stopped. What it calls fatal is a hard fault: each GPU may still compute "
          "alone, but jobs that span them abort. The rest is a warning.",
      .remedy = "Reboot. If the fault returns, have the bridge or the baseboard checked.",
      .log_signs = {{EventKind::InterconnectFault}}},
     {.id = id::kFabricDegraded,
      .title = "The GPU has fewer links to the others than its twins",
      .meaning = "It is in no XGMI hive beside a hive that lacks a card, or has fewer XGMI links or NVLinks up than at "
                 "least half of the cards that are linked as it is. Jobs that span GPUs run at the pace of its links.",
      .remedy = "Reboot. If it stays so, reseat the bridge or the card, or have the baseboard checked."}},
    {on_each_card<check_interconnect>, on_each_card<check_xgmi>, on_each_card<check_nvlink>}};

}  // namespace
}  // namespace gpuready
