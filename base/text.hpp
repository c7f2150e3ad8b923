#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuready {

using Strings = std::vector<std::string>;
using StringMap = std::map<std::string, std::string>;

// Without white space or NUL at either end.
std::string trim(std::string_view text);
std::string lower(std::string_view text);
std::string upper(std::string_view text);
bool contains(std::string_view text, std::string_view part);
// "*" in the pattern stands for any text.
bool contains_pattern(std::string_view text, std::string_view pattern);
bool starts_with_any(std::string_view text, const Strings& starts);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
// Each "{name}" becomes its value. Empty if the text names one that has no value.
std::string filled_in(std::string_view text, const StringMap& values);
// Keeps empty pieces, but gives none for empty text.
Strings split(std::string_view text, char separator);
Strings words(std::string_view text);
// As people save them: without a byte order mark or carriage returns.
Strings lines(std::string_view text);
std::string join(const Strings& parts, std::string_view separator);
// "a", "a and b", "a, b and c"; past `most` items, "a, b and 5 more".
std::string listed(const Strings& items, size_t most = 4);
// "1 GPU", "2 GPUs".
std::string counted(size_t count, std::string_view noun);
// KEY=value lines, as in uevent and os-release; quotes around a value are dropped.
StringMap assignments(std::string_view text);
// The value, or "".
std::string lookup(const StringMap& map, const std::string& key);

// The whole text must be the number. Base 16 allows "0x".
std::optional<int64_t> parse_integer(std::string_view text, int base = 10);
std::optional<uint64_t> parse_unsigned(std::string_view text, int base = 10);
// Puts "node2" before "node10".
bool natural_less(std::string_view left, std::string_view right);

// Control characters, direction overrides and invalid UTF-8 become visible escapes such as \x1b.
std::string printable(std::string_view text);
// Any bytes as valid UTF-8, and back. Paths need not be UTF-8, and JSON must be.
std::string bytes_as_utf8(std::string_view bytes);
std::string bytes_from_utf8(std::string_view text);
// One word to paste into a shell, on one line, quoted only where needed.
std::string shell_quote(std::string_view word);
std::string shell_join(const Strings& command);
// Quotes for the script of `sh -c`, which may not know $'...', and so gets the bytes themselves.
std::string script_quote(std::string_view word);
std::string script_join(const Strings& command);

template <class Range, class Value>
bool has(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

template <class T>
void add_once(std::vector<T>& items, const std::type_identity_t<T>& item) {
  if (!has(items, item)) items.push_back(item);
}

template <class T>
void append(std::vector<T>& items, const std::type_identity_t<std::vector<T>>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

}  // namespace gpuready
