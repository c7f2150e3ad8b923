#include "queries/log_events.hpp"

namespace gpuready {

std::optional<LogMeaning> meaning_of(const LogLine& line) {
  if (auto meaning = meaning_of_line(line.text)) return meaning;
  if (!line.kind || line.kind == kUnknownValue<EventKind>) return std::nullopt;
  return LogMeaning{.kind = *line.kind, .detail = line.detail, .xid = line.xid};
}

LogEvents log_events(const KernelLog& log, const std::optional<std::string>& card) {
  LogEvents events;
  for (size_t position = 0; position < log.events.size(); ++position) {
    const LogLine& line = log.events[position];
    if (card && !line.card.empty() && line.card != card) continue;
    if (auto meaning = meaning_of(line)) {
      events.push_back({std::move(*meaning), line.card, line.vendor, line.text, line.sequence, line.microseconds,
                        line.count, line.first_microseconds.value_or(line.microseconds), position});
    }
  }
  return events;
}

}  // namespace gpuready
