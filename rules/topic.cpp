#include "rules/topic.hpp"

#include "rules/health/evidence.hpp"

namespace gpuready {
namespace {

// By the id of each topic's first page, which no other topic has.
std::map<FindingId, const Topic*>& registered_topics() {
  static std::map<FindingId, const Topic*> topics;
  return topics;
}

}  // namespace

Topic::Topic(std::vector<Page> own_pages, std::vector<Rule> own_rules)
    : pages(std::move(own_pages)), rules(std::move(own_rules)) {
  registered_topics().emplace(pages.at(0).id, this);
}

const std::vector<const Page*>& all_pages() {
  static const std::vector<const Page*> kPages = [] {
    std::vector<const Page*> pages;
    for (const auto& [first, topic] : registered_topics()) {
      for (const Page& page : topic->pages) pages.push_back(&page);
    }
    std::ranges::sort(pages, {}, [](const Page* page) { return std::pair(traits_of(page->id).area, page->id); });
    return pages;
  }();
  return kPages;
}

const Page* find_page(const FindingId& id) {
  const auto found = std::ranges::find(all_pages(), id, &Page::id);
  return found == all_pages().end() ? nullptr : *found;
}

Findings apply_rules(const Snapshot& machine) {
  Findings findings;
  for (const auto& [first, topic] : registered_topics()) {
    Findings of_topic;
    for (const Rule rule : topic->rules) rule(machine, of_topic);
    append(findings, of_topic);
  }
  cite_quoted_lines(machine, findings);
  return findings;
}

}  // namespace gpuready
