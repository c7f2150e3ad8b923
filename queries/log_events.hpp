#pragma once

// The kernel's lines, as this release's table classifies them.

#include "knowledge/log_messages.hpp"

namespace gpuready {

struct LogEvent : LogMeaning {
  std::string card;
  Vendor vendor = Vendor::None;
  std::string text;
  uint64_t sequence = 0;
  uint64_t microseconds = 0;
  int count = 1;
  uint64_t first_microseconds = 0;
  size_t position = 0;  // In KernelLog::events. The journal's lines have no sequence numbers.
};

// In the log's order.
using LogEvents = std::vector<LogEvent>;

// Nothing for a line that is unknown.
std::optional<LogMeaning> meaning_of(const LogLine& line);

// The known lines; with a card, only those that name it or that name none.
LogEvents log_events(const KernelLog& log, const std::optional<std::string>& card = std::nullopt);

}  // namespace gpuready
