#include "probe/sections/health/log_reader.hpp"

#include <array>
#include <charconv>

#include "base/format.hpp"

namespace gpuready {
namespace {

struct RecordHeader {
  uint64_t priority = 0;
  uint64_t sequence = 0;
  uint64_t microseconds = 0;
};

// Takes "priority,sequence,microseconds,flags;" off the line.
std::optional<RecordHeader> take_header(std::string_view& line) {
  const size_t semicolon = line.find(';');
  if (semicolon == std::string_view::npos) return std::nullopt;
  RecordHeader header;
  const char* at = line.data();
  const char* end = at + semicolon;
  for (uint64_t* field : {&header.priority, &header.sequence, &header.microseconds}) {
    const auto [next, error] = std::from_chars(at, end, *field);
    if (error != std::errc() || (next != end && *next != ',')) return std::nullopt;
    at = next == end ? end : next + 1;
  }
  line.remove_prefix(semicolon + 1);
  return header;
}

void drop_through(std::string_view& line, std::string_view marker) {
  const size_t at = line.find(marker);
  if (at != std::string_view::npos) line.remove_prefix(at + marker.size());
}

// Takes off what dmesg and journalctl put first. Gives the time since boot if that is among it.
uint64_t take_decorations(std::string_view& line) {
  double seconds = 0;
  if (line.starts_with("kern  :")) drop_through(line, " : ");
  if (line.starts_with("20") && line.size() > 10 && line[10] == 'T') drop_through(line, " ");
  if (line.starts_with('[') && !line.starts_with("[drm")) {
    const size_t start = std::min(line.find_first_not_of("[ "), line.size());
    std::from_chars(line.data() + start, line.data() + line.size(), seconds);
    drop_through(line, "] ");
  }
  if (line.starts_with("kernel: ")) drop_through(line, " ");
  return seconds > 0 && seconds < 1e12 ? static_cast<uint64_t>(seconds * 1e6) : 0;
}

bool is_minor(EventKind kind) {
  return has(std::array{EventKind::Notice, EventKind::ApplicationFault, EventKind::IommuFault, EventKind::Started},
             kind);
}

// Addresses, pids and counters differ between the repeats of a message.
std::string without_numbers(std::string_view text) {
  Strings kept = words(text);
  std::erase_if(kept, [](const std::string& word) { return word.find_first_of("0123456789") != std::string::npos; });
  return join(kept, " ");
}

}  // namespace

void LogReader::feed(std::string_view text) {
  while (!text.empty()) {
    const size_t end = text.find('\n');
    partial_ += text.substr(0, std::min(end, kLogLineLimit - partial_.size()));
    if (end == std::string_view::npos) return;
    take_line(partial_);
    partial_.clear();
    text.remove_prefix(end + 1);
  }
}

KernelLog LogReader::finish() {
  feed("\n");
  KernelLog log{.readable = true, .last_sequence = last_sequence_};
  for (Kept& kept : kept_) log.events.push_back(std::move(kept.line));
  return log;
}

void LogReader::take_line(std::string_view line) {
  // A record's further lines start with a space, and hold only its keys.
  if (line.empty() || line.starts_with(' ')) return;
  const auto header = take_header(line);
  if (header) last_sequence_ = header->sequence;
  // Programs can write to the log too, but never with the kernel's facility, which is 0.
  if (header && header->priority >= 8) return;
  const uint64_t printed_time = take_decorations(line);
  constexpr uint64_t kWarningLevel = 4;
  auto kept = gpu_log_line(line, header && header->priority <= kWarningLevel, *gpus_);
  if (!kept) return;
  kept->line.sequence = last_sequence_.value_or(0);
  kept->line.microseconds = header ? header->microseconds : printed_time;
  keep(std::move(kept->line), kept->meaning);
}

// The table is asked only so that no fault is merged with a harmless twin, or pushed out by noise.
void LogReader::keep(LogLine line, const std::optional<LogMeaning>& meaning) {
  const Weight weight = !meaning ? Weight::Unknown : is_minor(meaning->kind) ? Weight::Minor : Weight::Fault;
  std::string identity = format("{} {} {}", line.card, name_of(line.vendor), without_numbers(line.text));
  if (meaning) identity += format(" {} {} {}", name_of(meaning->kind), meaning->detail, meaning->xid.value_or(0));
  if (const auto earlier = std::ranges::find(kept_, identity, &Kept::identity); earlier != kept_.end()) {
    line.count += earlier->line.count;
    line.first_microseconds = earlier->line.first_microseconds.value_or(earlier->line.microseconds);
    kept_.erase(earlier);
  }
  kept_.push_back({std::move(line), std::move(identity), weight});
  if (kept_.size() > kKeptLineLimit) kept_.erase(std::ranges::min_element(kept_, {}, &Kept::weight));
}

}  // namespace gpuready
