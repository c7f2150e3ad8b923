#pragma once

#include <set>

#include "model/report.hpp"

namespace gpuready {

// A machine as a flat list, without the values that change by themselves: times, temperatures, log positions.
struct FactTable {
  StringMap facts;             // "nodes[/dev/kfd].gid", and "findings[gpu-hang]".
  std::set<std::string> rows;  // "nodes[/dev/kfd]".
};

// All that the snapshot holds.
FactTable facts_of_snapshot(const Report& report);
// What `doctor --json` or /v1/report gave. Nothing for any other text.
std::optional<FactTable> facts_of_report(std::string_view json);

}  // namespace gpuready
