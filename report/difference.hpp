#pragma once

#include "report/fact_table.hpp"

namespace gpuready {

// A fact on which machines disagree.
struct Difference {
  struct Camp {
    std::optional<std::string> value;
    std::vector<size_t> machines;
  };

  std::string fact;
  std::vector<Camp> camps;  // The largest first. A machine that lacks the fact's whole row is in none.
};

// What differs between machines, or one machine at several times: the findings first, then the facts. A row that some
// lack is one difference, and not one for each of its fields. Among more than two, serial numbers and the kernel's
// messages are left out.
std::vector<Difference> differences(const std::vector<FactTable>& machines);

// For two machines, each difference with both values. For more, each odd machine with what most others have.
std::string render_differences(const std::vector<Difference>& found, const Strings& names);

}  // namespace gpuready
