#include "cli/option_values.hpp"

#include <cmath>

#include "base/format.hpp"

namespace gpuready {
namespace {

struct ValueAssigner {
  const std::string& text;

  // A setter returns what its option would take, or nothing if it took the text.
  std::string operator()(bool* target) const {
    *target = has(Strings{"yes", "true", "on", "1"}, lower(text));
    return *target || has(Strings{"no", "false", "off", "0"}, lower(text)) ? "" : "yes or no";
  }
  std::string operator()(std::string* target) const {
    *target = text;
    return "";
  }
  std::string operator()(std::optional<int>* target) const {
    const auto number = parse_integer(text);
    if (!number || !std::in_range<int>(*number)) return "a whole number";
    *target = static_cast<int>(*number);
    return "";
  }
  std::string operator()(std::optional<double>* target) const {
    char* end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    if (text.empty() || *end != '\0' || !std::isfinite(number)) return "a number";
    *target = number;
    return "";
  }
  std::string operator()(Strings* target) const {
    append(*target, words(text));
    return "";
  }
};

}  // namespace

bool has_value(const Option& option) {
  return std::visit([](auto* target) { return *target != std::remove_pointer_t<decltype(target)>{}; }, option.target);
}

Status assign_value(const Option& option, const std::string& text) {
  const bool chosen = !option.choices.empty();
  const std::string value = chosen ? replace_all(lower(text), ",", " ") : text;
  std::string expected = std::visit(ValueAssigner{value}, option.target);
  if (chosen &&
      !std::ranges::all_of(words(value), [&](const std::string& word) { return has(option.choices, word); })) {
    expected = "one of " + join(option.choices, ", ");
  }
  if (expected.empty()) return Done{};
  return Error{format("{} takes {}, not '{}'", option.name.substr(2), expected, text)};
}

}  // namespace gpuready
