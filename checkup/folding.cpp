#include "checkup/folding.hpp"

#include "rules/causes.hpp"

namespace gpuready {
namespace {

template <class T>
void add_each_once(std::vector<T>& items, const std::vector<T>& more) {
  for (const T& item : more) add_once(items, item);
}

Findings merge_twins(Findings findings) {
  Findings merged;
  for (Finding& finding : findings) {
    const auto twin = std::ranges::find_if(merged, [&](const Finding& other) {
      return other.id == finding.id && other.severity == finding.severity && other.summary == finding.summary;
    });
    if (twin == merged.end()) {
      merged.push_back(std::move(finding));
      continue;
    }
    add_each_once(twin->gpus, finding.gpus);
    add_each_once(twin->evidence, finding.evidence);
    add_each_once(twin->fix, finding.fix);
    add_each_once(twin->runtimes, finding.runtimes);
    add_each_once(twin->sources, finding.sources);
    twin->basis = std::min(twin->basis, finding.basis);
    twin->demanded = twin->demanded || finding.demanded;
  }
  return merged;
}

bool stops_same_runtimes(const Finding& cause, const Finding& effect) {
  return cause.runtimes.empty() ||
         std::ranges::all_of(effect.runtimes, [&](Api api) { return has(cause.runtimes, api); });
}

bool share_a_gpu(const Finding& one, const Finding& other) {
  return one.gpus.empty() || other.gpus.empty() || std::ranges::find_first_of(one.gpus, other.gpus) != one.gpus.end();
}

// A cause also answers for the findings that were folded under it.
bool explains(const Finding& cause, const Finding& effect) {
  if (cause.severity != Severity::Error || cause.id == effect.id || !share_a_gpu(cause, effect)) return false;
  if (!stops_same_runtimes(cause, effect) || (traits_of(cause.id).of_one_driver && !effect.gpus.empty())) return false;
  const FindingIds& named = traits_of(effect.id).causes.ids;
  return has(named, cause.id) || std::ranges::find_first_of(cause.folded, named) != cause.folded.end();
}

// Takes from the effect the GPUs that the cause covers, and says whether the effect has none left.
bool absorb(Finding& cause, Finding& effect) {
  const bool everything = cause.gpus.empty() || effect.gpus.empty();
  if (!everything) std::erase_if(effect.gpus, [&](const std::string& gpu) { return has(cause.gpus, gpu); });
  add_once(cause.folded, effect.id);
  add_each_once(cause.folded, effect.folded);
  return everything || effect.gpus.empty();
}

}  // namespace

void lower_needless_suspects(Findings& findings) {
  const auto has_observed_cause = [&](const Finding& effect) {
    return std::ranges::any_of(
        findings, [&](const Finding& cause) { return cause.basis == Basis::Observed && explains(cause, effect); });
  };
  for (Finding& suspect : findings) {
    if (suspect.basis != Basis::Suspected) continue;
    std::vector<bool> explained;
    for (const Finding& effect : findings) {
      if (explains(suspect, effect)) explained.push_back(has_observed_cause(effect));
    }
    if (!explained.empty() && !has(explained, false)) suspect.severity = Severity::Warning;
  }
}

Findings fold(Findings findings) {
  findings = merge_twins(std::move(findings));
  std::ranges::stable_sort(findings, [](const Finding& one, const Finding& other) {
    return one.severity != other.severity ? one.severity < other.severity : ranks_before(one, other);
  });
  for (size_t effect = findings.size(); effect-- > 0;) {
    const bool absorbed = std::ranges::any_of(
        findings, [&](Finding& cause) { return explains(cause, findings[effect]) && absorb(cause, findings[effect]); });
    if (absorbed) findings.erase(findings.begin() + static_cast<ptrdiff_t>(effect));
  }
  return findings;
}

}  // namespace gpuready
