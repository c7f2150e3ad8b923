#pragma once

// A card that recovers from each hang is never faulty for long, and ends the jobs on it every time.

#include "daemon/moment.hpp"
#include "model/snapshot.hpp"

namespace gpuready {

// The successful resets of a card in this boot's log. The times are microseconds since boot.
struct LoggedResets {
  int count = 0;
  uint64_t first = 0;
  uint64_t last = 0;
};
LoggedResets logged_resets(const Snapshot& machine, const std::string& card);

// Whether a hang stood on the card at the last check, and at this one.
struct HangEpisode {
  bool was_open = false;
  bool is_open = false;
};

// Adds the new hangs to the record, and gives the fault if they are now too many.
std::optional<Finding> count_hangs(const Snapshot& machine, const std::string& card, HangEpisode episode,
                                   const Moment& now, CardRecord& record);

}  // namespace gpuready
