#include "rules/topic.hpp"

namespace gpuready {
namespace {

struct Catalogue {
  std::vector<Page> pages;
  std::vector<Rule> rules;
};

Catalogue& catalogue() {
  static Catalogue everything;
  return everything;
}

}  // namespace

Topic::Topic(std::vector<Page> pages, const std::vector<Rule>& rules) {
  std::vector<Page>& known = catalogue().pages;
  const auto order = [](const Page& page) { return std::pair(page.area, page.id); };
  for (Page& page : pages) known.insert(std::ranges::upper_bound(known, order(page), {}, order), std::move(page));
  append(catalogue().rules, rules);
}

const std::vector<Page>& all_pages() { return catalogue().pages; }

const Page* find_page(std::string_view id) {
  const auto found = std::ranges::find(all_pages(), id, &Page::id);
  return found == all_pages().end() ? nullptr : &*found;
}

bool stops_compute(const Finding& finding, const Policy& policy) {
  if (finding.severity != Severity::Error) return false;
  if (std::ranges::any_of(finding.runtimes, [&](Api api) { return has(policy.require_runtimes, api); })) return true;
  const Page* page = find_page(finding.id);
  if (page == nullptr || !page->stops_compute) return false;
  // A fault of one optional runtime leaves the GPU usable, unless a kernel failed on the GPU itself.
  return finding.runtimes.empty() || has(finding.runtimes, Api::Hip) || has(finding.runtimes, Api::Cuda) ||
         (page->area == Area::Smoke && !finding.gpus.empty());
}

Findings apply_rules(const Snapshot& machine) {
  Findings findings;
  for (const Rule rule : catalogue().rules) rule(machine, findings);
  return findings;
}

}  // namespace gpuready
