#include "rules/expectations.hpp"

#include "rules/health/evidence.hpp"
#include "rules/install/api_needs.hpp"
#include "rules/topic.hpp"

namespace gpuready {
namespace {

bool has_error_on(const Findings& findings, const Gpu& gpu) {
  return std::ranges::any_of(
      findings, [&](const Finding& finding) { return stops_compute(finding, {}) && has(finding.gpus, gpu.id); });
}

// A GPU with an error of its own is accounted for, bound or not.
void check_gpu_count(const Snapshot& machine, size_t expected, Findings& findings) {
  if (expected == 0) std::erase_if(findings, [](const Finding& finding) { return finding.id == id::kGpuNotFound; });
  Strings cards;
  for (const Gpu& gpu : machine.gpus) {
    if (gpu.bound() || has_error_on(findings, gpu)) add_once(cards, gpu.card());
  }
  for (const Finding& finding : findings) {
    if (finding.id != id::kGpuLost || finding.severity != Severity::Error) continue;
    for (const std::string& id : finding.gpus) add_once(cards, card_of_id(id));
  }
  if (cards.size() >= expected || !machine.checked("gpus")) return;
  findings.push_back(
      {.id = id::kGpuMissing,
       .summary = format("This machine should have {}, and has {}.", counted(expected, "GPU"), cards.size()),
       .evidence = {format("--expect-gpus {}", expected), "present: " + (cards.empty() ? "none" : join(cards, ", "))},
       .fix = {
           {"See what the kernel said of the PCI bus at boot.", {"sudo", "journalctl", "-kb", "-g", "pci|amdgpu|NVRM"}},
           {"Power the machine off and on. If the card stays away, reseat it and check its power cables."}}});
}

void check_required_runtime(const Snapshot& machine, Api api, Findings& findings) {
  const auto shortfall = api_shortfall(machine, api);
  if (!shortfall) return;
  Finding missing{.id = id::kRuntimeMissing,
                  .summary = format("The runtime {} is required, but {}.", name_of(api), *shortfall),
                  .evidence = {"--require-runtime " + name_of(api)},
                  .runtimes = {api}};
  for (const Finding& finding : findings) {
    if (!has(finding.runtimes, api)) continue;
    if (finding.severity == Severity::Error) return;
    if (finding.id != missing.id) append(missing.fix, finding.fix);
  }
  for (const Fix& fix : install_api_fixes(machine, api)) add_once(missing.fix, fix);
  std::erase_if(findings,
                [&](const Finding& other) { return other.id == missing.id && other.severity == Severity::Info; });
  findings.push_back(missing);
}

const Topic kExpectations{
    {{.id = id::kGpuMissing,
      .title = "The machine has fewer GPUs than expected",
      .meaning = "Fewer physical GPUs are in service than --expect-gpus says. A card that failed before boot leaves "
                 "no other trace: the PCI bus simply does not list it. Partitions of one card count once.",
      .remedy = "Power the machine off and on; a warm reboot does not reset a dead card. If it stays away, reseat it "
                "and check its power cables and riser."}},
    {}};

}  // namespace

bool is_expectation(const Finding& finding) {
  return !finding.evidence.empty() && starts_with_any(finding.evidence.front(), {"--expect-gpus", "--require-runtime"});
}

void check_expectations(const Snapshot& machine, const Policy& policy, Findings& findings) {
  if (policy.expect_gpus) check_gpu_count(machine, *policy.expect_gpus, findings);
  for (const Api api : policy.require_runtimes) check_required_runtime(machine, api, findings);
}

}  // namespace gpuready
