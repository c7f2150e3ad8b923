#pragma once

#include "base/text.hpp"

// Lists a struct's fields for JSON. The names are a stored format: add fields freely, but never rename one.
// A field is a number, bool, string, Private, FindingId, named enum or listed struct, or an optional, vector, map or
// variant of such types.
#define GPUREADY_FIELDS(...)                \
  template <class Visitor>                  \
  void visit_fields(Visitor& visit) {       \
    visit(#__VA_ARGS__, __VA_ARGS__);       \
  }                                         \
  template <class Visitor>                  \
  void visit_fields(Visitor& visit) const { \
    visit(#__VA_ARGS__, __VA_ARGS__);       \
  }

// Gives an enum's values, in order, their names in JSON and in messages.
#define GPUREADY_ENUM_NAMES(Enum, ...)                                 \
  inline const std::vector<std::string_view>& enum_names(Enum) {       \
    static const std::vector<std::string_view> kNames = {__VA_ARGS__}; \
    return kNames;                                                     \
  }

namespace gpuready {

// What a snapshot's field holds if a later release wrote a name that this one lacks. It equals no named value.
template <class Enum>
inline constexpr auto kUnknownValue = static_cast<Enum>(UINT8_MAX);

template <class Enum>
std::string name_of(Enum value) {
  return value == kUnknownValue<Enum> ? "unknown" : std::string(enum_names(value).at(static_cast<size_t>(value)));
}

template <class Enum>
std::optional<Enum> enum_named(std::string_view name) {
  const auto& names = enum_names(Enum{});
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

template <class Enum>
Strings all_names() {
  return {enum_names(Enum{}).begin(), enum_names(Enum{}).end()};
}

// A name, serial number or secret. Redaction replaces it, and its text wherever else that appears.
struct Private {
  std::string text;
  bool operator==(const Private&) const = default;
};

}  // namespace gpuready
