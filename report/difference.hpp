#pragma once

#include "model/report.hpp"

namespace gpuready {

struct Difference {
  std::string fact;  // "nodes[/dev/kfd].gid".
  std::optional<std::string> first;
  std::optional<std::string> second;
};

// What differs between two machines, or one machine at two times: the findings first, then the facts. Values that
// change by themselves, such as times, temperatures and log positions, are left out.
std::vector<Difference> differences(const Report& first, const Report& second);

}  // namespace gpuready
