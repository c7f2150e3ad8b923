// amdgpu has the card, and yet its compute half, KFD, does not.

#include "rules/driver/card_driver.hpp"

namespace gpuready {
namespace {

Finding kfd_absent(const CardDriver& card) {
  const std::string option = lookup(card.files.config, "CONFIG_HSA_AMD");
  Finding finding{.id = id::kKfdNotBuilt,
                  .summary = "This kernel's amdgpu has no compute interface, so there is no /dev/kfd for ROCm.",
                  .evidence = {"amdgpu is bound, and /sys/class/kfd does not exist"},
                  .fix = {{"Boot a kernel that is built with CONFIG_HSA_AMD=y, as the large distributions' are. Until "
                           "then, Vulkan and rusticl compute without it."}}};
  if (option == "n") finding.evidence.emplace_back("the kernel's configuration has CONFIG_HSA_AMD off");
  if (option == "y")
    finding.evidence.emplace_back(
        "the kernel's configuration has CONFIG_HSA_AMD on, so this amdgpu is another build, or KFD failed to start");
  return finding;
}

// KFD names a card by its PCI ids, which its twins share.
LogEvents kfd_events(const CardDriver& card, EventKind kind) {
  LogEvents events = card.events({kind});
  std::erase_if(events, [&](const LogEvent& event) {
    const Strings ids = split(event.detail, ':');
    return ids.size() == 2 && parse_unsigned(ids[1], 16) != card.gpu.device_id;
  });
  return events;
}

Finding atomics_missing(const CardDriver& card, const LogEvents& events) {
  Finding finding{.id = id::kPcieAtomicsMissing,
                  .summary = "ROCm cannot use the GPU: the path to its slot lacks PCIe atomics.",
                  .evidence = quote_events(events),
                  .fix = {{card.machine.drivers.virtual_machine
                               ? "Pass the card alone, as one function on a PCIe root port, with QEMU 8.1 or later."
                               : "Move the card to a PCIe 3.0 slot that is wired to the CPU, with no riser or chipset "
                                 "between them."},
                          {"Or compute with Vulkan or rusticl, which need no atomics."}}};
  if (events.empty()) {
    finding.summary = "ROCm cannot use the GPU, most likely because the path to its slot lacks PCIe atomics.";
    finding.evidence = {format("{} chips need them; the kernel's log was not there to confirm it", card.chip.family)};
    finding.sources = {cite(card.chip.source)};
    finding.basis = Basis::Inferred;
  }
  if (card.chip.family.starts_with("RDNA")) {
    finding.fix.push_back(
        firmware_package_fix(card.machine.system, Vendor::Amd, "Newer firmware lets this chip do without them."));
  }
  return finding;
}

Finding why_not_in_kfd(const CardDriver& card) {
  const LogEvents atomics = kfd_events(card, EventKind::AtomicsRejected);
  const LogEvents refusals = kfd_events(card, EventKind::KfdRejected);
  const bool needs_atomics = card.gpu.target.starts_with("gfx8") && !card.gpu.integrated;
  if (!atomics.empty() || (needs_atomics && refusals.empty())) return atomics_missing(card, atomics);
  Finding finding{.id = id::kKfdSkippedGpu,
                  .summary = "amdgpu drives the GPU, but did not offer it to ROCm.",
                  .evidence = quote_events(refusals),
                  .fix = {{"See why it was left out.", {"sudo", "journalctl", "-kb", "-g", "kfd"}},
                          newer_kernel_fix(card.machine.system, "")}};
  if (std::ranges::count(refusals, log_detail::kNeedsIommu, &LogEvent::detail) > 0) {
    finding.summary =
        "ROCm cannot use the integrated GPU: before Linux 6.6, KFD needs the IOMMU for it, and that is off.";
    finding.fix = {{"Switch the IOMMU on in the firmware setup."}, newer_kernel_fix(card.machine.system, "6.6")};
    return finding;
  }
  // No kernel's KFD serves a chip this old.
  if (!card.chip.name.empty() && card.chip.first_kernel.empty()) {
    finding.severity = Severity::Info;
    finding.summary = "ROCm's kernel interface does not serve a GPU this old. Vulkan and rusticl do.";
    finding.fix.clear();
  }
  return finding;
}

void check_kfd(const Snapshot& machine, Findings& findings) {
  const Node* node = machine.node("/dev/kfd");
  const bool unknown = machine.kfd.hidden_nodes > 0 || machine.kfd.unreadable_nodes > 0 ||
                       (!machine.kfd.present && node != nullptr && node->present);
  if (unknown) return;
  for (const Gpu* gpu : machine.bound_gpus(Vendor::Amd)) {
    if (gpu->driver != "amdgpu" || gpu->kfd_node || machine.withheld(*gpu)) continue;
    const CardDriver card(machine, *gpu);
    const bool never_served = card.chip.family == "GCN 1";
    Finding finding = machine.kfd.present || never_served ? why_not_in_kfd(card) : kfd_absent(card);
    finding.gpus = {gpu->id};
    finding.runtimes = {Api::Hip, Api::OpenCl};
    if (machine.kfd.present)
      finding.evidence.push_back(format("{} is bound to amdgpu, and is not in KFD's topology", gpu->id));
    if (gpu->integrated && has_working_card_besides(machine, *gpu)) finding.severity = Severity::Info;
    findings.push_back(std::move(finding));
  }
}

const Topic kKfd{
    {{.id = id::kKfdNotBuilt,
      .title = "The kernel is built without KFD",
      .meaning =
          "amdgpu drives the GPU, but its compute interface is missing from sysfs as well as from /dev. Minimal, "
          "embedded and home-built kernels often leave CONFIG_HSA_AMD off. WSL has no KFD and needs none.",
      .remedy = "Use a kernel that is built with CONFIG_HSA_AMD=y.",
      .symptoms = {"/dev/kfd: No such file", "Unable to open /dev/kfd", "/sys/class/kfd",
                   "\"/dev/kfd\": no such file"}},
     {.id = id::kPcieAtomicsMissing,
      .title = "The GPU's slot lacks PCIe atomics",
      .meaning =
          "Fiji and Polaris cards, and Navi with early firmware, need atomic operations on every PCIe link up to "
          "the CPU. Chipset slots, risers, Thunderbolt and many virtual machines have none. The card then "
          "drives a display, and ROCm does not list it.",
      .remedy = "Move the card to a slot that is wired to the CPU, or use Vulkan or rusticl.",
      .symptoms = {"PCIe atomic ops is not supported", "Pcie atomics not enabled",
                   "operation cannot be performed in the present state", "hipErrorIllegalState"},
      .log_signs = {{EventKind::AtomicsRejected}}},
     {.id = id::kKfdSkippedGpu,
      .title = "KFD left the GPU out",
      .meaning = "amdgpu is bound to the GPU, which has no node in KFD's topology, so ROCm does not list it. KFD "
                 "failed on it, or does not serve its chip. For chips from before Fiji this is only information.",
      .remedy = "Read KFD's messages in the kernel's log, and try a newer kernel.",
      .symptoms = {"hipErrorNoDevice"},
      .log_signs = {{EventKind::KfdRejected}}}},
    {check_kfd}};

}  // namespace
}  // namespace gpuready
