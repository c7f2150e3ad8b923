#pragma once

// JSON for any struct that lists its fields. Dear to compile: include it in few files, and in no header.

#include <nlohmann/json.hpp>
#include <variant>

#include "base/result.hpp"
#include "model/finding_id.hpp"

namespace gpuready {

using Json = nlohmann::ordered_json;

inline constexpr int kJsonDepthLimit = 64;

// Takes what as_utf8 does. The error gives the line and the cause.
Result<Json> parse_json(std::string_view bytes);
// Invalid UTF-8 is replaced. With no indent, the result is one line.
std::string dump_json(const Json& value, int indent = -1);

namespace codec {

template <class T>
concept Listed = requires(T value, int visitor) { value.visit_fields(visitor); };
template <class T>
concept Optional = requires(T value) { value.has_value(); };
template <class T>
concept Map = requires { typename T::mapped_type; };

// Structs with a `kKind`, which JSON holds as "kind".
template <class T>
concept Variant = requires { std::variant_size<T>::value; };

// Takes the first name off a list such as "id, index, pci".
std::string next_name(std::string_view& names);
Error mismatch(const char* expected, const Json& found);
Error inside(const std::string& field, const Error& error);

}  // namespace codec

template <class T>
Json encode(const T& value);
// Fields that the JSON lacks keep their value, and unknown ones are skipped: so old and new files both open.
// A name that an enum lacks is an error. With `unknown_names` it is added there instead, and read as kUnknownValue.
template <class T>
Status decode(const Json& json, T& value, Strings* unknown_names = nullptr);

namespace codec {

struct FieldWriter {
  Json object = Json::object();

  template <class... Fields>
  void operator()(std::string_view names, const Fields&... fields) {
    (put(next_name(names), fields), ...);
  }

  template <class T>
  void put(const std::string& name, const T& field) {
    Json encoded = encode(field);
    if (!encoded.is_null()) object[name] = std::move(encoded);
  }
};

struct FieldReader {
  const Json& object;
  Strings* unknown_names = nullptr;
  Status status = Done{};

  template <class... Fields>
  void operator()(std::string_view names, Fields&... fields) {
    (take(next_name(names), fields), ...);
  }

  template <class T>
  void take(const std::string& name, T& field) {
    const auto found = object.find(name);
    if (!status || found == object.end() || found->is_null()) return;
    if (const Status read = decode(*found, field, unknown_names); !read) status = inside(name, read.error());
  }
};

template <class T>
Status decode_scalar(const Json& json, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    if (!json.is_boolean()) return mismatch("true or false", json);
  } else if constexpr (std::is_integral_v<T>) {
    const bool fits = json.is_number_unsigned() ? std::in_range<T>(json.get<uint64_t>())
                                                : json.is_number_integer() && std::in_range<T>(json.get<int64_t>());
    if (!fits) return mismatch("a whole number in range", json);
  } else if constexpr (std::is_floating_point_v<T>) {
    if (!json.is_number()) return mismatch("a number", json);
  } else {
    if (!json.is_string()) return mismatch("text", json);
  }
  value = json.get<T>();
  if constexpr (std::is_same_v<T, std::string>) value = bytes_from_utf8(value);
  return Done{};
}

template <class Enum>
Status decode_enum(const Json& json, Enum& value, Strings* unknown_names) {
  const auto named = json.is_string() ? enum_named<Enum>(json.get<std::string>()) : std::nullopt;
  if (!named && (unknown_names == nullptr || !json.is_string())) {
    return mismatch(("one of " + join(all_names<Enum>(), ", ")).c_str(), json);
  }
  if (!named) unknown_names->push_back(json.get<std::string>());
  value = named.value_or(kUnknownValue<Enum>);
  return Done{};
}

template <class... Kinds>
Status decode_variant(const Json& json, std::variant<Kinds...>& value) {
  const Json kind = json.is_object() ? json.value("kind", Json()) : Json();
  Status status = mismatch("a known kind", kind);
  ((kind == Json(Kinds::kKind) ? void(status = decode(json, value.template emplace<Kinds>())) : void()), ...);
  return status;
}

template <class T>
Status decode_collection(const Json& json, T& items, Strings* unknown_names) {
  items.clear();
  if constexpr (Map<T>) {
    if (!json.is_object()) return mismatch("an object", json);
    for (auto item = json.begin(); item != json.end(); ++item) {
      if (const Status read = decode(*item, items[item.key()], unknown_names); !read)
        return inside(item.key(), read.error());
    }
  } else {
    if (!json.is_array()) return mismatch("a list", json);
    for (const Json& item : json) {
      const Status read = decode(item, items.emplace_back(), unknown_names);
      if (!read) return inside(std::to_string(items.size() - 1), read.error());
    }
  }
  return Done{};
}

}  // namespace codec

template <class T>
Json encode(const T& value) {
  if constexpr (std::is_same_v<T, Private>) {
    return bytes_as_utf8(value.text);
  } else if constexpr (std::is_enum_v<T> || std::is_same_v<T, FindingId>) {
    return name_of(value);
  } else if constexpr (codec::Variant<T>) {
    Json object = {{"kind", std::visit([](const auto& held) { return held.kKind; }, value)}};
    object.update(std::visit([](const auto& held) { return encode(held); }, value));
    return object;
  } else if constexpr (std::is_same_v<T, std::string>) {
    return bytes_as_utf8(value);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (codec::Optional<T>) {
    return value ? encode(*value) : Json();
  } else if constexpr (codec::Map<T>) {
    Json object = Json::object();
    for (const auto& [key, item] : value) object[key] = encode(item);
    return object;
  } else if constexpr (codec::Listed<T>) {
    codec::FieldWriter writer;
    value.visit_fields(writer);
    return std::move(writer.object);
  } else {
    Json array = Json::array();
    for (const auto& item : value) array.push_back(encode(item));
    return array;
  }
}

template <class T>
Status decode(const Json& json, T& value, Strings* unknown_names) {
  if constexpr (std::is_same_v<T, Private>) {
    return decode(json, value.text);
  } else if constexpr (std::is_enum_v<T>) {
    return codec::decode_enum(json, value, unknown_names);
  } else if constexpr (std::is_same_v<T, FindingId>) {
    if (!json.is_string()) return codec::mismatch("text", json);
    value = FindingId(json.get<std::string>());
    return Done{};
  } else if constexpr (codec::Variant<T>) {
    return codec::decode_variant(json, value);
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return codec::decode_scalar(json, value);
  } else if constexpr (codec::Optional<T>) {
    return decode(json, value.emplace(), unknown_names);
  } else if constexpr (codec::Listed<T>) {
    if (!json.is_object()) return codec::mismatch("an object", json);
    codec::FieldReader reader{json, unknown_names};
    value.visit_fields(reader);
    return reader.status;
  } else {
    return codec::decode_collection(json, value, unknown_names);
  }
}

template <class T>
Result<T> decode_text(std::string_view text) {
  const auto json = parse_json(text);
  if (!json) return json.error();
  T value;
  if (const Status read = decode(*json, value); !read) return read.error();
  return value;
}

}  // namespace gpuready
