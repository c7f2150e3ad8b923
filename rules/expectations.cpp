#include "rules/expectations.hpp"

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
    for (const std::string& id : finding.gpus) add_once(cards, id.substr(0, id.find('/')));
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

// Why this runtime cannot be counted on, or nothing.
std::optional<std::string> runtime_shortfall(const Snapshot& machine, Api api) {
  const bool installed = api == Api::OpenCl
                             ? std::ranges::any_of(machine.icds, [](const Icd& icd) { return !icd.path.empty(); })
                             : std::ranges::find(machine.runtimes, api, &Runtime::name) != machine.runtimes.end();
  const bool reached_a_gpu = std::ranges::any_of(
      machine.smoke, [&](const SmokeResult& result) { return result.runtime == api && result.device_type == "gpu"; });
  if (reached_a_gpu) return std::nullopt;
  if (!installed) return "it is not installed";
  if (machine.quick || machine.bound_gpus().empty()) return std::nullopt;
  return "it lists no GPU";
}

void check_required_runtime(const Snapshot& machine, Api api, Findings& findings) {
  const auto shortfall = runtime_shortfall(machine, api);
  // The runtime may be in a folder that did not answer.
  const bool searched =
      machine.checked("runtimes") && std::ranges::none_of(machine.unchecked, [](const Unchecked& gap) {
        return gap.reason == Reason::TimedOut && gap.what.starts_with('/') &&
               !starts_with_any(gap.what, {"/dev/", "/sys/", "/proc/"});
      });
  const bool was_tried = std::ranges::none_of(machine.smoke, [&](const SmokeResult& row) {
    return row.runtime == api && (row.cause == SmokeCause::Untrusted || row.cause == SmokeCause::NoWorker);
  });
  if (!shortfall || !searched || !was_tried) return;
  Finding missing{.id = id::kRuntimeMissing,
                  .summary = format("The runtime {} is required, but {}.", name_of(api), *shortfall),
                  .evidence = {"--require-runtime " + name_of(api)},
                  .runtimes = {api}};
  for (const Finding& finding : findings) {
    if (!has(finding.runtimes, api)) continue;
    if (finding.severity == Severity::Error) return;
    if (finding.id != missing.id) append(missing.fix, finding.fix);
  }
  missing.fix.push_back({format("Install the GPU vendor's {} runtime, or drop the requirement.", name_of(api))});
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

void check_expectations(const Snapshot& machine, const Policy& policy, Findings& findings) {
  if (policy.expect_gpus) check_gpu_count(machine, *policy.expect_gpus, findings);
  for (const Api api : policy.require_runtimes) check_required_runtime(machine, api, findings);
}

}  // namespace gpuready
