#include "formats/document.hpp"
#include "model/json.hpp"
#include "model/json_codec.hpp"

namespace gpuready {
namespace {

Document from_json_value(const Json& value) {
  if (value.is_null()) return {};
  if (value.is_string()) return Document::of(value.get<std::string>());
  if (value.is_primitive()) return Document::literal(dump_json(value));
  Document made = value.is_object() ? Document::map() : Document::list();
  for (auto item = value.begin(); item != value.end(); ++item) {
    Document& added = made.add(from_json_value(*item));
    if (value.is_object()) added.key = item.key();
  }
  return made;
}

std::string json_text(const Document& value, const std::string& indent) {
  if (value.is_null()) return "null";
  if (value.is_scalar()) return value.kind == Document::Kind::Text ? json_quote(value.text) : value.text;
  const bool one_line =
      value.items.empty() || (value.is_list() && value.items.size() == 1 && value.items[0].is_scalar());
  const std::string inner = indent + "  ";
  Strings parts;
  for (const Document& item : value.items) {
    parts.push_back((value.is_map() ? json_quote(item.key) + ": " : "") + json_text(item, inner));
  }
  const std::string body = one_line ? join(parts, "") : "\n" + inner + join(parts, ",\n" + inner) + "\n" + indent;
  return value.is_map() ? "{" + body + "}" : "[" + body + "]";
}

}  // namespace

Result<Document> read_json_document(std::string_view text) {
  const auto parsed = parse_json(text);
  if (!parsed) return parsed.error();
  return from_json_value(*parsed);
}

std::string write_json_document(const Document& document) { return json_text(document, "") + '\n'; }

}  // namespace gpuready
