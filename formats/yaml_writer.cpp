#include <cctype>

#include "base/format.hpp"
#include "formats/document.hpp"
#include "model/json.hpp"

namespace gpuready {
namespace {

// Text that every YAML reader, old or new, takes for that text without quotes.
bool is_plain_word(const std::string& text) {
  const auto safe = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || has(std::string_view("/._-=,:"), letter);
  };
  const Strings reserved{"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  return !text.empty() && (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '/') &&
         !text.ends_with(':') && std::ranges::all_of(text, safe) && !has(reserved, lower(text));
}

std::string yaml_word(const std::string& text) {
  if (is_plain_word(text)) return text;
  // JSON leaves these as they are, but YAML refuses the first and breaks the line at the others.
  static constexpr std::pair<std::string_view, std::string_view> kEscapes[] = {
      {"\x7F", "\\x7F"}, {"\xC2\x85", "\\N"}, {"\xE2\x80\xA8", "\\L"}, {"\xE2\x80\xA9", "\\P"}};
  std::string quoted = json_quote(text);
  for (const auto& [raw, escaped] : kEscapes) quoted = replace_all(quoted, raw, escaped);
  return quoted;
}

std::string yaml_leaf(const Document& value) {
  if (value.is_null()) return "null";
  if (!value.is_scalar()) return value.is_list() ? "[]" : "{}";
  const bool bare = value.kind == Document::Kind::Literal && !value.text.empty() && printable(value.text) == value.text;
  return bare ? value.text : yaml_word(value.text);
}

// The first line is not indented: it follows a dash, or the caller indents it.
std::string yaml_block(const Document& value, const std::string& indent) {
  if (value.items.empty()) return yaml_leaf(value);
  const std::string inner = indent + "  ";
  Strings rows;
  for (const Document& item : value.items) {
    const std::string lead = value.is_list() ? "- " : yaml_word(item.key) + (item.items.empty() ? ": " : ":\n" + inner);
    rows.push_back(lead + yaml_block(item, inner));
  }
  return join(rows, "\n" + indent);
}

}  // namespace

std::string write_yaml_document(const Document& document) { return yaml_block(document, "") + '\n'; }

}  // namespace gpuready
