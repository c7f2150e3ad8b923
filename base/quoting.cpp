#include <bit>

#include "base/format.hpp"
#include "base/text.hpp"

namespace gpuready {
namespace {

bool is_displayable(uint32_t code) {
  const bool control = code < 0x20 || (code >= 0x7F && code < 0xA0);
  const bool reorders_text = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return !control && !reorders_text && code != 0xFEFF;
}

struct Character {
  uint32_t code = 0;
  size_t length = 0;  // 0 if the bytes are not UTF-8.
};

Character first_character(std::string_view text) {
  static constexpr uint32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return {};
  uint32_t code = lead & (0x7FU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return {};
    code = code << 6 | (next & 0x3F);
  }
  const bool surrogate = code >= 0xD800 && code < 0xE000;
  return code >= kSmallest[length] && code <= 0x10FFFF && !surrogate ? Character{code, length} : Character{};
}

// The length of the character that starts `text`, or 0 if it must be escaped.
size_t displayable_length(std::string_view text) {
  const Character first = first_character(text);
  return is_displayable(first.code) ? first.length : 0;
}

// The byte 0xNN travels as the private character U+10FENN.
constexpr uint32_t kCarriedBytes = 0x10FE00;

bool carries_a_byte(const Character& character) { return (character.code & ~0x7FU) == kCarriedBytes + 0x80; }

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = displayable_length(text);
    if (length == 0) {
      result += format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string bytes_as_utf8(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const Character first = first_character(bytes);
    const bool is_text = first.length > 0 && !carries_a_byte(first);
    const auto byte = static_cast<unsigned char>(bytes[0]);
    if (is_text) {
      text += bytes.substr(0, first.length);
    } else {
      text += {'\xF4', '\x8F', static_cast<char>(0xB8 | byte >> 6), static_cast<char>(0x80 | (byte & 0x3F))};
    }
    bytes.remove_prefix(is_text ? first.length : 1);
  }
  return text;
}

std::string bytes_from_utf8(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const Character first = first_character(text);
    const size_t length = std::max<size_t>(first.length, 1);
    if (carries_a_byte(first)) {
      bytes += static_cast<char>(first.code - kCarriedBytes);
    } else {
      bytes += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return bytes;
}

std::string script_quote(std::string_view word) {
  return printable(word) == word ? shell_quote(word) : format("'{}'", replace_all(word, "'", "'\\''"));
}

std::string script_join(const Strings& command) {
  Strings quoted;
  for (const std::string& word : command) quoted.push_back(script_quote(word));
  return join(quoted, " ");
}

std::string shell_quote(std::string_view word) {
  static constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos) return std::string(word);
  if (printable(word) != word) {
    return format("$'{}'", printable(replace_all(replace_all(word, "\\", "\\\\"), "'", "\\'")));
  }
  // Double quotes read better than '\'' where nothing in the word would be expanded.
  if (contains(word, "'") && word.find_first_of("\"$`\\!") == std::string_view::npos) return format("\"{}\"", word);
  return format("'{}'", replace_all(word, "'", "'\\''"));
}

std::string shell_join(const Strings& command) {
  Strings quoted;
  for (const std::string& word : command) quoted.push_back(shell_quote(word));
  return join(quoted, " ");
}

}  // namespace gpuready
