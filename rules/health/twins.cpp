#include <cmath>

#include "rules/health/monitored_card.hpp"

namespace gpuready {
namespace {

// What a card's twins should share. Partition modes are a choice, and are left out.
StringMap compared_settings(const CardHealth& card) {
  using namespace card_setting;
  StringMap settings = card.settings;
  for (const char* key : {kComputePartition, kMemoryPartition}) settings.erase(key);
  if (card.power_limit_watts) settings["power_limit_watts"] = format("{:.0f}", *card.power_limit_watts);
  if (card.link && card.link->slot_width > 0) {
    settings["pcie_lanes_of_slot"] = std::to_string(std::min(card.link->slot_width, card.link->max_width));
  }
  return settings;
}

// Chips of one model are sorted by how fast they run, within a few percent.
bool is_alike(const std::string& key, const std::string& one, const std::string& other) {
  const auto left = parse_integer(one);
  const auto right = parse_integer(other);
  if (key != card_setting::kClock || !left || !right) return one == other;
  return std::abs(static_cast<double>(*left) - static_cast<double>(*right)) <= 0.05 * static_cast<double>(*right);
}

std::optional<Finding> check_twins(const MonitoredCard& card) {
  const std::vector<const CardHealth*> twins = card.twins();
  if (twins.size() < 2) return std::nullopt;
  std::map<std::string, std::map<std::string, size_t>> votes;
  for (const CardHealth* twin : twins) {
    for (const auto& [key, value] : compared_settings(*twin)) ++votes[key][value];
  }
  Finding finding{.id = id::kGpuUnlikeTwins, .severity = card.is_for_servers() ? Severity::Warning : Severity::Info};
  Strings kinds;
  for (const auto& [key, own] : compared_settings(card.sensors)) {
    for (const auto& [usual, count] : votes[key]) {
      if (count * 2 <= twins.size() + 1 || is_alike(key, own, usual)) continue;
      finding.evidence.push_back(
          format("{}: {} is {}; on {} it is {}", card.id, key, own, counted(count, "twin"), usual));
      const bool is_firmware = key == card_setting::kVbios || key.starts_with(card_setting::kFirmware);
      add_once(kinds, is_firmware ? "firmware" : key.starts_with("pcie") ? "slot" : "clock or power settings");
    }
  }
  if (kinds.empty()) return std::nullopt;
  finding.summary = format("The GPU differs from most of its twins in its {}.", listed(kinds));
  finding.fix = {
      {"A job that spans GPUs runs at the pace of the slowest. Unless this is meant, give the card the "
       "firmware, settings and kind of slot that its twins have."}};
  return finding;
}

const Topic kTwins{
    {{.id = id::kGpuUnlikeTwins,
      .title = "The GPU differs from its twins",
      .meaning = "Of three or more cards of one model and maker, most share a VBIOS, firmware version, performance "
                 "level, top clock, power limit or slot width that this one lacks. It is a warning for a server's "
                 "cards, and otherwise information.",
      .remedy = "Flash the firmware that the others have, or undo what a job or a person has set on this card."}},
    {on_each_card<check_twins>}};

}  // namespace
}  // namespace gpuready
