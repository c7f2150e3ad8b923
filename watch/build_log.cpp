#include "watch/build_log.hpp"

#include "base/format.hpp"

namespace gpuready {
namespace {

constexpr size_t kLongestLineShown = 300;
constexpr const char* kDigits = "0123456789";

struct SourcePlace {
  std::string file;
  uint64_t line = 0;
  uint64_t column = 0;
};

// Reads the digits at `at`, and moves past them.
uint64_t take_number(std::string_view text, size_t& at) {
  const size_t start = std::min(at, text.size());
  at = std::min(text.find_first_not_of(kDigits, start), text.size());
  return parse_unsigned(text.substr(start, at - start)).value_or(0);
}

// Compilers write `FILE:2:10:` (Clang), `(2:0) :` (Vivante), `"FILE", line 2:` (EDG) or `FILE(2):`.
std::optional<SourcePlace> place_in_message(std::string_view message) {
  for (size_t at = message.find_first_of(kDigits); at < message.size(); at = message.find_first_of(kDigits, at)) {
    const std::string_view before = message.substr(0, at);
    SourcePlace place{.line = take_number(message, at)};
    size_t end = at;
    if (message.substr(end).starts_with(':')) place.column = take_number(message, ++end);
    const bool has_column = end > at + 1;
    const std::string_view after = message.substr(has_column ? end : at);
    // Intel's calls the file "1", so of three numbers the last two count.
    const bool clang =
        has_column && (after == ":" || after.starts_with(": ")) && (before.empty() || before.ends_with(':'));
    const bool bracketed = before.ends_with('(') && (after.starts_with("):") || after.starts_with(") :"));
    if (!clang && !bracketed && !(before.ends_with(", line ") && after.starts_with(':'))) continue;
    place.file = before.substr(0, before.find_last_not_of(":(") + 1);
    return place;
  }
  return std::nullopt;
}

class SourceText {
 public:
  explicit SourceText(std::string_view source) : lines_(lines(source)) {
    for (size_t index = 0; index < lines_.size(); ++index) {
      if (!contains(lines_[index], "#")) continue;
      const Strings parts = words(replace_all(lines_[index], "#", "# "));
      const size_t at = parts.size() > 2 && parts[1] == "line" ? 2 : 1;
      const auto number = parts.size() > at && parts[0] == "#" ? parse_unsigned(parts[at]) : std::nullopt;
      if (!number) continue;
      const std::string file = parts.size() > at + 1 ? replace_all(parts[at + 1], "\"", "") : stretches_.back().file;
      stretches_.back().end = index;
      stretches_.push_back({file, *number, index + 1});
    }
    stretches_.back().end = lines_.size();
  }

  // Null for a place in a header, or past the end.
  [[nodiscard]] const std::string* line_at(const SourcePlace& place) const {
    const bool named = std::ranges::any_of(stretches_, [&](const Stretch& stretch) { return names(place, stretch); });
    const bool elsewhere = place.file.ends_with(".h") || place.file.ends_with(".hpp") || contains(place.file, ".h\"") ||
                           contains(place.file, "<built-in>") || contains(place.file, "<command line>");
    for (auto stretch = stretches_.rbegin(); stretch != stretches_.rend(); ++stretch) {
      const bool its_file = named ? names(place, *stretch) : stretch->file.empty() && !elsewhere;
      const uint64_t offset = place.line - stretch->first_number;
      if (its_file && offset < stretch->end - stretch->begin) return &lines_[stretch->begin + offset];
    }
    return nullptr;
  }

 private:
  // The lines between two #line directives.
  struct Stretch {
    std::string file;
    uint64_t first_number;
    size_t begin;
    size_t end = 0;
  };

  static bool names(const SourcePlace& place, const Stretch& stretch) {
    return !stretch.file.empty() && contains(place.file, stretch.file);
  }

  Strings lines_;
  std::vector<Stretch> stretches_{{"", 1, 0}};
};

// Generated kernels are often one long line, so the part around the column is shown.
void add_source_line(const std::string& line, const SourcePlace& place, Strings& annotated) {
  const size_t column = place.column <= line.size() ? place.column : 0;
  const size_t start = column > kLongestLineShown ? column - (kLongestLineShown / 2) : 0;
  annotated.push_back(format("{:>6} | {}", place.line, replace_all(line.substr(start, kLongestLineShown), "\t", " ")));
  if (column > 0) annotated.push_back(format("{:>6} | {:>{}}", "", '^', column - start));
}

}  // namespace

Strings annotate_build_log(std::string_view log, std::string_view source) {
  Strings messages = lines(log);
  std::erase_if(messages, [](const std::string& message) { return trim(message).empty(); });
  const auto error =
      std::ranges::find_if(messages, [](const std::string& line) { return contains(lower(line), "error"); });
  const auto first_error = static_cast<size_t>(error - messages.begin());
  const size_t first = error != messages.end() && first_error > kMostLogLines / 2 ? first_error : 0;
  const size_t end = std::min(messages.size(), first + kMostLogLines);

  const SourceText text(source);
  Strings annotated;
  if (first > 0) annotated.push_back(format("({} before the first error)", counted(first, "line")));
  for (size_t index = first; index < end; ++index) {
    annotated.push_back(replace_all(messages[index].substr(0, 2 * kLongestLineShown), "\t", " "));
    const auto place = place_in_message(annotated.back());
    const std::string* line = place ? text.line_at(*place) : nullptr;
    const bool quoted = line != nullptr && index + 1 < end && contains(messages[index + 1], trim(*line)) &&
                        !place_in_message(messages[index + 1]);
    if (line != nullptr && !quoted) add_source_line(*line, *place, annotated);
  }
  if (end < messages.size()) annotated.push_back(format("({} more)", counted(messages.size() - end, "line")));
  return annotated;
}

}  // namespace gpuready
