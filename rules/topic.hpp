#pragma once

#include "base/format.hpp"
#include "model/report.hpp"

namespace gpuready {

// From the deepest cause to the most shallow symptom. Findings of one severity are listed in this order.
enum class Area : uint8_t { Driver, Health, Access, Container, Environment, Install, Icd, Workload, Smoke };
GPUREADY_ENUM_NAMES(Area, "driver", "health", "access", "container", "environment", "install", "icd", "workload",
                    "smoke")

// What `explain` and the manual say of an id, and how it relates to the others.
struct Page {
  std::string_view id;
  Area area = Area::Driver;
  std::string_view title;
  std::string_view meaning;  // What it is and how it is detected, in a few sentences.
  std::string_view remedy;
  // Parts of the error messages that programs print when this is the cause. Letter case is ignored.
  std::vector<std::string_view> symptoms;
  // It is folded under any of these errors that is found on the same GPUs.
  std::vector<std::string_view> follows_from;
  // It is folded under every error of an earlier area that stops the same GPUs and runtime.
  bool consequence = false;
  // False for a fault of something beside the GPU, such as a CDI file or a repository. It drains no node.
  bool stops_compute = true;
  // It keeps one driver from loading, and so explains no failure on a GPU, which another driver reached.
  bool of_one_driver = false;
};

// Pure: no I/O. Findings with the same id and summary are merged afterwards, so a rule may report GPU by GPU.
using Rule = void (*)(const Snapshot& machine, Findings& findings);

// Pages, and the rules that raise them. A topic is a constant at namespace scope, and registers itself.
struct Topic {
  Topic(std::vector<Page> pages, const std::vector<Rule>& rules);
};

// By area, then by id.
const std::vector<Page>& all_pages();
const Page* find_page(std::string_view id);
Findings apply_rules(const Snapshot& machine);

// Whether this finding is an error that stops a GPU from computing, which makes a machine unhealthy.
bool stops_compute(const Finding& finding, const Policy& policy);

}  // namespace gpuready
