#include "udev/rule_files.hpp"

#include <fnmatch.h>

#include "base/files.hpp"
#include "base/format.hpp"
#include "formats/statements.hpp"

namespace gpuready {
namespace {

struct RuleKey {
  std::string name;
  std::string operation;  // "==", "!=", "=", ":=", "+=" or "-=".
  std::string value;

  [[nodiscard]] bool is_test() const { return operation == "==" || operation == "!="; }
  [[nodiscard]] bool passes(const std::string& actual) const {
    const auto fits = [&](const std::string& pattern) { return ::fnmatch(pattern.c_str(), actual.c_str(), 0) == 0; };
    return std::ranges::any_of(split(value, '|'), fits) == (operation == "==");
  }
};

using RuleKeys = std::vector<RuleKey>;

// None if the rule does not parse, since udev then skips it.
RuleKeys keys_of(std::string_view rule) {
  RuleKeys keys;
  for (size_t at = 0; (at = rule.find_first_not_of(" \t,", at)) != std::string_view::npos;) {
    const size_t sign = rule.find('=', at);
    const size_t open = rule.find('"', at);
    if (sign == at || open == std::string_view::npos || sign > open) return {};
    size_t close = open + 1;
    while (close < rule.size() && rule[close] != '"') close += rule.substr(close).starts_with("\\\"") ? 2 : 1;
    if (close >= rule.size()) return {};
    const size_t operation = has(std::string_view("!:+-"), rule[sign - 1]) ? sign - 1 : sign;
    keys.push_back({trim(rule.substr(at, operation - at)), trim(rule.substr(operation, open - operation)),
                    std::string(rule.substr(open + 1, close - open - 1))});
    at = close + 1;
  }
  return keys;
}

// What udev knows of the node when it appears, as far as that is known here.
StringMap properties_of(const Node& node) {
  const char* subsystem = node.kind == NodeKind::Kfd ? "kfd" : node.kind == NodeKind::Render ? "drm" : "misc";
  return {{"ACTION", "add"}, {"KERNEL", base_name(node.path)}, {"SUBSYSTEM", subsystem}};
}

bool may_apply(const RuleKeys& keys, const StringMap& properties) {
  bool names_it = std::ranges::none_of(keys, &RuleKey::is_test);
  for (const RuleKey& key : keys) {
    if (!key.is_test() || !properties.contains(key.name)) continue;
    if (!key.passes(properties.at(key.name))) return false;
    names_it = names_it || (key.name != "ACTION" && key.operation == "==" && key.value != "misc");
  }
  return names_it;
}

bool names_only_gpus(const RuleKey& key) {
  const auto is_a_gpus = [&](const std::string& pattern) {
    if (key.name == "SUBSYSTEM") return pattern == "kfd";
    return pattern == "kfd" || pattern == "galcore" || pattern.starts_with("renderD") || pattern.starts_with("mali");
  };
  return key.operation == "==" && key.name != "ACTION" && std::ranges::all_of(split(key.value, '|'), is_a_gpus);
}

bool concerns_only_gpu_access(const RuleKeys& keys, const StringMap& properties) {
  const auto is_plain = [&](const RuleKey& key) {
    return key.is_test() ? properties.contains(key.name)
                         : key.name == "MODE" || key.name == "GROUP" || key.name == "OWNER";
  };
  const auto serves_someone = [](const RuleKey& key) {
    return (key.name == "OWNER" || key.name == "GROUP") && key.value != "root" && key.value != "render";
  };
  return std::ranges::all_of(keys, is_plain) && std::ranges::any_of(keys, names_only_gpus) &&
         std::ranges::none_of(keys, serves_someone);
}

bool shuts_render_out(const RuleKey& key) {
  constexpr uint64_t kGroupReadWrite = 060;
  if (key.name == "GROUP") return key.value != "render";
  return key.name == "MODE" && (parse_unsigned(key.value, 8).value_or(0) & kGroupReadWrite) != kGroupReadWrite;
}

bool sets_access(const RuleKey& key) { return key.name == "MODE" || key.name == "GROUP"; }

// A rule's other keys may hold serial numbers and commands.
std::string quote_rule(const RuleKeys& keys, const StringMap& properties) {
  Strings shown;
  for (const RuleKey& key : keys) {
    if (sets_access(key) || properties.contains(key.name))
      shown.push_back(format("{}{}\"{}\"", key.name, key.operation, key.value));
  }
  if (shown.size() < keys.size()) shown.emplace_back("...");
  return join(shown, ", ");
}

}  // namespace

void add_udev_rules(const std::string& file, std::string_view text, Node& node) {
  const StringMap properties = properties_of(node);
  const bool read_later = base_name(file) > "99-gpuready.";
  for (const Statement& rule : statements_of(Syntax::Udev, text)) {
    if (!contains(rule.text, "MODE") && !contains(rule.text, "GROUP")) continue;
    const RuleKeys keys = keys_of(rule.text);
    if (std::ranges::none_of(keys, sets_access) || !may_apply(keys, properties)) continue;
    node.udev_rules.push_back(format("{}: {}", file, quote_rule(keys, properties)));
    const bool wins = std::ranges::any_of(
        keys, [&](const RuleKey& key) { return shuts_render_out(key) && (read_later || key.operation == ":="); });
    const bool can_go = rule.standalone && concerns_only_gpu_access(keys, properties);
    if (wins) node.rival_rules.push_back({file, rule.line, can_go ? rule.written : ""});
  }
}

void read_udev_rules(Node& node) {
  Strings seen;  // A file hides those of the same name in the later folders.
  for (const char* folder : {"/etc", "/run", "/usr/local/lib", "/usr/lib"}) {
    for (const std::string& file : glob_paths(format("{}/udev/rules.d/*.rules", folder))) {
      if (!has(seen, base_name(file))) add_udev_rules(file, read_regular_file(file).value_or(""), node);
      seen.push_back(base_name(file));
    }
  }
}

}  // namespace gpuready
