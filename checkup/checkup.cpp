#include "checkup/checkup.hpp"

#include "checkup/experiment_findings.hpp"
#include "checkup/folding.hpp"
#include "checkup/policy.hpp"
#include "checkup/program_verdicts.hpp"
#include "queries/visibility.hpp"
#include "rules/expectations.hpp"
#include "rules/fixes.hpp"
#include "rules/install/api_needs.hpp"
#include "rules/install/serving.hpp"
#include "rules/state/state.hpp"
#include "rules/topic.hpp"

namespace gpuready {
namespace {

constexpr std::string_view kPackageCommands[] = {"apt", "dnf", "pacman", "zypper", "do-release-upgrade", "mhwd-kernel"};

// A container's package manager knows nothing of the host's kernel, driver or firmware.
void leave_drivers_to_the_host(Findings& findings, const Snapshot& snapshot) {
  const auto installs = [](const Fix& fix) {
    return !fix.steps.empty() || std::ranges::find_first_of(fix.command, kPackageCommands) != fix.command.end();
  };
  for (Finding& finding : findings) {
    for (Fix& fix : finding.fix) {
      if (!snapshot.in_container() || traits_of(finding.id).area != Area::Driver || !installs(fix)) continue;
      fix = on_the_host_fix(fix.text);
    }
  }
}

// Mesa's drivers are on every desktop and serve some chips only, so just the vendor's own runtimes promise a pass.
bool should_compute(const Gpu& gpu, const Snapshot& snapshot) {
  const Node* own = snapshot.node(gpu.own_node());
  if (snapshot.withheld(gpu) || (own != nullptr && own->open == "EACCES")) return false;
  return std::ranges::any_of(serving_runtimes(snapshot, gpu), [&](Api api) { return !masked(snapshot, gpu, api); });
}

Verdict verdict_of(const Snapshot& snapshot, const Findings& findings) {
  if (has_error(findings)) return Verdict::NotReady;
  return all_gpus_proven(snapshot) ? Verdict::Ready : Verdict::Unverified;
}

// Once work has passed through an API, only a fault of the GPU itself counts against it.
ApiVerdict api_verdict(const Snapshot& snapshot, const Findings& findings, Api api) {
  std::vector<const Gpu*> gpus = gpus_for_api(snapshot, api);
  const auto is_installed = [&](const Gpu* gpu) {
    return api_passed(snapshot, api, *gpu) || api_is_installed(snapshot, api, *gpu);
  };
  if (std::ranges::none_of(gpus, is_installed)) {
    return {api, snapshot.checked("runtimes") ? Verdict::NotReady : Verdict::Unverified, !snapshot.checked("runtimes")};
  }
  std::erase_if(gpus, [&](const Gpu* gpu) { return !is_installed(gpu) || masked(snapshot, *gpu, api); });
  const size_t passes = std::ranges::count_if(gpus, [&](const Gpu* gpu) { return api_passed(snapshot, api, *gpu); });
  const bool passed = passes > 0 && (passes == gpus.size() || api == Api::VaApi);
  const bool has_fault = std::ranges::any_of(findings, [&](const Finding& finding) {
    const FindingTraits& traits = traits_of(finding.id);
    return finding.severity == Severity::Error && traits.stops_compute && bears_on_api(snapshot, finding, api) &&
           (!passed || traits.area == Area::Health || has(finding.runtimes, api));
  });
  const bool failed =
      std::ranges::any_of(gpus, [&](const Gpu* gpu) { return kernel_did_not_pass(snapshot, *gpu, api); });
  if (has_fault || (!passed && (failed || api_shortfall(snapshot, api)))) return {api, Verdict::NotReady};
  return {api, passed ? Verdict::Ready : Verdict::Unverified};
}

std::vector<ApiVerdict> api_verdicts(const Snapshot& snapshot, const Findings& findings) {
  std::vector<ApiVerdict> verdicts;
  if (snapshot.program) return verdicts;
  for (const Api api : apis_for_machine(snapshot)) verdicts.push_back(api_verdict(snapshot, findings, api));
  return verdicts;
}

}  // namespace

Report judge(Snapshot snapshot, const Policy& policy, const Findings& extra) {
  Findings findings = apply_rules_with_state(snapshot);
  append(findings, extra);
  drop_ignored(findings, snapshot, policy);  // What is ignored must not stand in for a GPU or runtime that is missing.
  check_expectations(snapshot, policy, findings);
  apply_experiments(snapshot, findings);
  Report report = conclude(std::move(snapshot), std::move(findings), policy);
  add_program_verdicts(report, policy);
  return report;
}

Report conclude(Snapshot snapshot, Findings findings, const Policy& policy) {
  drop_ignored(findings, snapshot, policy);
  for (Finding& finding : findings) drop_needless_sudo(snapshot, finding.fix);
  leave_drivers_to_the_host(findings, snapshot);
  lower_needless_suspects(findings);
  raise_demanded(findings, snapshot, policy);
  Findings faults = findings;
  std::erase_if(faults, [&](const Finding& finding) { return !stops_compute(finding, policy); });
  findings = fold(std::move(findings));
  const Verdict verdict = verdict_of(snapshot, findings);
  std::vector<ApiVerdict> apis = api_verdicts(snapshot, findings);
  return {std::move(snapshot), std::move(findings), verdict, std::move(faults), std::move(apis)};
}

bool all_gpus_proven(const Snapshot& snapshot, const Strings& excused) {
  Strings passed = excused;
  for (const SmokeResult& result : snapshot.smoke) {
    if (result.proves_gpu()) passed.push_back(result.gpu);
  }
  return !passed.empty() && std::ranges::all_of(snapshot.bound_gpus(), [&](const Gpu* gpu) {
    return has(passed, gpu->id) || !should_compute(*gpu, snapshot);
  });
}

bool has_error(const Findings& findings) {
  return std::ranges::find(findings, Severity::Error, &Finding::severity) != findings.end();
}

}  // namespace gpuready
