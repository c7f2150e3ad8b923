#pragma once

// NVIDIA's numbered errors.

#include "knowledge/source.hpp"
#include "model/health.hpp"

namespace gpuready {

struct Xid {
  int number = 0;
  int last = 0;                        // Set if the row stands for each number up to this one.
  EventKind kind = EventKind::Notice;  // By the action that NVIDIA's catalogue asks for.
  std::string_view only_if;            // Without this pattern in the line, the Xid is a notice.
  std::string_view meaning;            // Follows "Xid 79 is".
  Source source;
};
std::span<const Xid> xids();
// A number that the table lacks is a notice with no meaning.
const Xid& find_xid(int number);

}  // namespace gpuready
