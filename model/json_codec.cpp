#include "model/json_codec.hpp"

#include "base/encoding.hpp"
#include "base/format.hpp"

namespace gpuready {
namespace {

// Checked before parsing: copying and printing a value recurse, and each new member is compared with all before it.
Status check_json_shape(std::string_view text) {
  constexpr int kMembersLimit = 4096;
  std::vector<int> members;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') in_string = !in_string;
    if (in_string && letter == '\\') ++at;
    if (in_string) continue;
    if (letter == '[' || letter == '{') members.push_back(0);
    if (members.empty()) continue;
    if (members.size() > kJsonDepthLimit)
      return Error{format("nested deeper than the limit of {} levels", kJsonDepthLimit)};
    if (letter == ':' && ++members.back() > kMembersLimit) {
      return Error{format("an object has more members than the limit of {}", kMembersLimit)};
    }
    if (letter == ']' || letter == '}') members.pop_back();
  }
  return Done{};
}

}  // namespace

Result<Json> parse_json(std::string_view bytes) {
  const std::string text = as_utf8(bytes);
  if (const Status shape = check_json_shape(text); !shape) return shape.error();
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    return Error{"not valid JSON: " + std::string(message.substr(message.find("] ") + 2, 200))};
  }
}

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

namespace codec {

std::string next_name(std::string_view& names) {
  const size_t comma = std::min(names.find(','), names.size());
  std::string name(names.substr(0, comma));
  names.remove_prefix(std::min(names.find_first_not_of(", ", comma), names.size()));
  return name;
}

Error mismatch(const char* expected, const Json& found) {
  return {format("expected {}, found {}", expected, dump_json(found).substr(0, 40))};
}

Error inside(const std::string& field, const Error& error) {
  return {format("{}{}{}", field, error.message.starts_with("expected ") ? ": " : ".", error.message)};
}

}  // namespace codec
}  // namespace gpuready
