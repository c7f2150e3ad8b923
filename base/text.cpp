#include "base/text.hpp"

#include <charconv>

#include "base/encoding.hpp"
#include "base/format.hpp"

namespace gpuready {
namespace {

constexpr std::string_view kBlank{" \t\r\n\v\f\0", 7};

template <class Number>
std::optional<Number> parse_whole(std::string_view text, int base) {
  if (base == 16 && (text.starts_with("0x") || text.starts_with("0X"))) text.remove_prefix(2);
  Number value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

size_t leading_digits(std::string_view text) { return std::min(text.find_first_not_of("0123456789"), text.size()); }

}  // namespace

std::string trim(std::string_view text) {
  const size_t first = text.find_first_not_of(kBlank);
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find_last_not_of(kBlank) - first + 1));
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

std::string upper(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return result;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool contains_pattern(std::string_view text, std::string_view pattern) {
  for (;;) {
    const std::string_view piece = pattern.substr(0, pattern.find('*'));
    const size_t at = text.find(piece);
    if (at == std::string_view::npos) return false;
    if (piece.size() == pattern.size()) return true;
    text.remove_prefix(at + piece.size());
    pattern.remove_prefix(piece.size() + 1);
  }
}

bool starts_with_any(std::string_view text, const Strings& starts) {
  return std::ranges::any_of(starts, [&](const std::string& start) { return text.starts_with(start); });
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = 0; !from.empty() && (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string filled_in(std::string_view text, const StringMap& values) {
  std::string result(text);
  for (const auto& [name, value] : values) {
    if (!value.empty()) result = replace_all(result, '{' + name + '}', value);
  }
  return contains(result, "{") ? "" : result;
}

Strings split(std::string_view text, char separator) {
  Strings pieces;
  if (text.empty()) return pieces;
  for (size_t at = 0; (at = text.find(separator)) != std::string_view::npos; text.remove_prefix(at + 1)) {
    pieces.emplace_back(text.substr(0, at));
  }
  pieces.emplace_back(text);
  return pieces;
}

Strings words(std::string_view text) {
  Strings result;
  for (size_t start = 0; (start = text.find_first_not_of(kBlank, start)) != std::string_view::npos;) {
    const size_t end = std::min(text.find_first_of(kBlank, start), text.size());
    result.emplace_back(text.substr(start, end - start));
    start = end;
  }
  return result;
}

Strings lines(std::string_view text) {
  text = without_byte_order_mark(text);
  if (text.ends_with('\n')) text.remove_suffix(1);
  Strings result = split(text, '\n');
  for (std::string& line : result) {
    if (line.ends_with('\r')) line.pop_back();
  }
  return result;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string result;
  for (size_t i = 0; i < parts.size(); ++i) result.append(i == 0 ? "" : separator).append(parts[i]);
  return result;
}

std::string listed(const Strings& items, size_t most) {
  if (items.size() < 2) return join(items, "");
  const size_t before_last = std::min(items.size(), most) - 1;
  const Strings head(items.begin(), items.begin() + static_cast<ptrdiff_t>(before_last));
  const std::string last = items.size() > most ? format("{} more", items.size() - before_last) : items.back();
  return format("{} and {}", join(head, ", "), last);
}

std::string counted(size_t count, std::string_view noun) {
  return format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

StringMap assignments(std::string_view text) {
  StringMap result;
  for (const std::string& line : lines(text)) {
    const size_t equals = line.find('=');
    if (equals == std::string::npos || trim(line).starts_with('#')) continue;
    std::string value = trim(line.substr(equals + 1));
    if (value.size() >= 2 && value.front() == value.back() && contains("\"'", value.substr(0, 1))) {
      value = value.substr(1, value.size() - 2);
    }
    result[trim(line.substr(0, equals))] = value;
  }
  return result;
}

std::string lookup(const StringMap& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? "" : found->second;
}

std::optional<int64_t> parse_integer(std::string_view text, int base) { return parse_whole<int64_t>(text, base); }
std::optional<uint64_t> parse_unsigned(std::string_view text, int base) { return parse_whole<uint64_t>(text, base); }

bool natural_less(std::string_view left, std::string_view right) {
  while (!left.empty() && !right.empty()) {
    const size_t left_digits = leading_digits(left);
    const size_t right_digits = leading_digits(right);
    const bool numbers = left_digits > 0 && right_digits > 0;
    if (numbers && left_digits != right_digits) return left_digits < right_digits;
    const size_t step = numbers ? left_digits : 1;
    if (const int order = left.substr(0, step).compare(right.substr(0, step)); order != 0) return order < 0;
    left.remove_prefix(step);
    right.remove_prefix(step);
  }
  return left.size() < right.size();
}

}  // namespace gpuready
