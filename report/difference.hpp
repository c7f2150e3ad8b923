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
// lack is one difference, and not one for each of its fields. `without_serials` leaves out what is each
// machine's own: serial numbers and the kernel's messages.
std::vector<Difference> differences(const std::vector<FactTable>& machines, bool without_serials = false);

// For two machines, each difference with both values. For more, each odd machine with what most others have.
std::string render_differences(const std::vector<Difference>& found, const Strings& names);

}  // namespace gpuready
