#include "rules/health/monitored_card.hpp"

namespace gpuready {
namespace {

constexpr int kUnderLoad = 50;

template <class Number>
Number lesser_known(Number card, Number slot) {
  return slot > 0 ? std::min(card, slot) : card;
}

Finding link_finding(const MonitoredCard& card, const PcieLink& link, Severity severity, std::string summary) {
  Finding finding{.id = id::kPcieLinkDegraded,
                  .severity = severity,
                  .summary = std::move(summary),
                  .evidence = {format("{}: x{} at {} GT/s; the card can do x{} at {} GT/s", card.id, link.width,
                                      link.speed, link.max_width, link.max_speed)},
                  .fix = {{"Copies to and from the GPU are slower for it. Reseat the card, try it without a riser or "
                           "in another slot, and check the slot's settings in the firmware setup."}}};
  if (link.slot_width > 0) {
    finding.evidence.push_back(format("{}: its slot offers x{} at {} GT/s", card.id, link.slot_width, link.slot_speed));
  }
  return finding;
}

// Only twins that are as idle count, since those would shed their lanes too.
bool idle_twins_are_wider(const MonitoredCard& card, const PcieLink& link) {
  const std::vector<const CardHealth*> twins = card.twins();
  const auto wider = std::ranges::count_if(twins, [&](const CardHealth* twin) {
    return twin->link && twin->link->width > link.width && twin->busy_percent.value_or(0) < kUnderLoad;
  });
  return wider >= 2 && wider * 2 > std::ssize(twins);
}

std::optional<Finding> check_pcie_link(const MonitoredCard& card) {
  // A hypervisor makes up what its guests read here.
  if (!card.sensors.link || card.machine.drivers.virtual_machine) return std::nullopt;
  const PcieLink& link = *card.sensors.link;
  const int width = lesser_known(link.max_width, link.slot_width);
  const double speed = lesser_known(link.max_speed, link.slot_speed);
  const bool busy = card.sensors.busy_percent.value_or(0) >= kUnderLoad;
  if (link.width < width) {
    // An idle card lowers its speed, and some then shed lanes too. Desktop boards halve a slot to feed its neighbour.
    const bool in_server = card.is_for_servers();
    const bool saving_power = !busy && link.speed < speed && !(in_server && idle_twins_are_wider(card, link));
    const bool harmless = saving_power || (!in_server && link.width * 2 >= width);
    return link_finding(card, link, harmless ? Severity::Info : Severity::Warning,
                        format("The GPU's PCIe link uses {} of its {} lanes{}.", link.width, width,
                               saving_power ? ", perhaps only while idle" : ""));
  }
  if (busy && link.speed > 0 && link.speed * 2 < speed) {
    return link_finding(card, link, Severity::Warning,
                        format("The GPU's PCIe link stays at {} of its {} GT/s under load.", link.speed, speed));
  }
  if (link.width * 4 > link.max_width) return std::nullopt;
  return link_finding(card, link, Severity::Info,
                      format("The GPU's slot gives it only {} of its {} PCIe lanes.", link.width, link.max_width));
}

std::optional<Finding> check_iommu_fault(const MonitoredCard& card) {
  const LogEvents events = card.events({EventKind::IommuFault});
  if (events.empty()) return std::nullopt;
  return Finding{.id = id::kIommuFault,
                 .severity = kernel_passed_on(card.machine, card.id) ? Severity::Info : Severity::Warning,
                 .summary = "The IOMMU has blocked a memory access by the GPU, or has timed out on it.",
                 .evidence = quote_events(events),
                 .fix = {{"If GPU programs hang or fail, boot with iommu=pt, and update the machine's firmware."}}};
}

const Topic kLinks{
    {{.id = id::kPcieLinkDegraded,
      .title = "The PCIe link is narrower or slower than it could be",
      .meaning = "The link is compared with what both the card and its slot can do, above any switch on the card. It "
                 "is a warning with a quarter of the lanes or fewer, or under half of the speed while busy. Half of "
                 "the lanes is a warning for a server's card, and otherwise information, as a narrow slot is. A low "
                 "speed at idle is normal.",
      .remedy = "Reseat the card, remove risers, or move it to a slot that is wired to the CPU."},
     {.id = id::kIommuFault,
      .title = "The IOMMU blocked the GPU",
      .meaning = "The GPU reached for memory that the IOMMU had not mapped for it. Copies between GPUs do that behind "
                 "a translating IOMMU, and so does a GPU that is about to hang.",
      .remedy = "Boot with iommu=pt, and update the machine's firmware.",
      .log_signs = {{EventKind::IommuFault}}}},
    {on_each_card<check_pcie_link>, on_each_card<check_iommu_fault>}};

}  // namespace
}  // namespace gpuready
