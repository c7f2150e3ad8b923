#include "checkup/folding.hpp"

#include "rules/topic.hpp"

namespace gpuready {
namespace {

const Page& page_of(const Finding& finding) {
  static const Page kUnlisted{.area = Area::Workload, .stops_compute = false};
  const Page* page = find_page(finding.id);
  return page == nullptr ? kUnlisted : *page;
}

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
  }
  return merged;
}

bool stops_same_runtimes(const Finding& cause, const Finding& effect) {
  if (cause.runtimes.empty()) return true;
  return !effect.runtimes.empty() &&
         std::ranges::all_of(effect.runtimes, [&](Api api) { return has(cause.runtimes, api); });
}

bool explains(const Finding& cause, const Finding& effect) {
  if (cause.severity != Severity::Error || cause.id == effect.id) return false;
  const Page& page = page_of(effect);
  const auto is_its_cause = [&](const std::string& id) { return id != effect.id && has(page.follows_from, id); };
  if (is_its_cause(cause.id) || std::ranges::any_of(cause.folded, is_its_cause)) return true;
  const Page& cause_page = page_of(cause);
  if (cause_page.of_one_driver && !effect.gpus.empty()) return false;
  return page.consequence && cause_page.area < page.area && cause_page.stops_compute &&
         stops_same_runtimes(cause, effect);
}

// Takes from the effect the GPUs that the cause covers, and says whether nothing is left of it.
bool absorb(Finding& cause, Finding& effect) {
  const bool everything = cause.gpus.empty() || effect.gpus.empty();
  if (!everything && std::erase_if(effect.gpus, [&](const std::string& id) { return has(cause.gpus, id); }) == 0)
    return false;
  add_once(cause.folded, effect.id);
  add_each_once(cause.folded, effect.folded);
  return everything || effect.gpus.empty();
}

// Of the information, what may yet be someone's trouble comes before what is beside the GPU.
auto rank_of(const Finding& finding) {
  const Page& page = page_of(finding);
  const bool is_aside = finding.severity == Severity::Info && page.area == Area::Container;
  return std::tuple(finding.severity, is_aside, page.area);
}

}  // namespace

Findings fold(Findings findings) {
  findings = merge_twins(std::move(findings));
  std::ranges::stable_sort(findings, {}, rank_of);
  for (size_t effect = findings.size(); effect-- > 0;) {
    const bool absorbed = std::ranges::any_of(
        findings, [&](Finding& cause) { return explains(cause, findings[effect]) && absorb(cause, findings[effect]); });
    if (absorbed) findings.erase(findings.begin() + static_cast<ptrdiff_t>(effect));
  }
  return findings;
}

}  // namespace gpuready
