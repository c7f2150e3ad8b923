#include "daemon/messages.hpp"

#include "model/json_codec.hpp"
#include "rules/causes.hpp"
#include "rules/health/unexamined.hpp"

namespace gpuready {
namespace {

constexpr const char* kConditionType = "GPUUnhealthy";
constexpr const char* kTaintKey = "gpuready/unhealthy";

Json member_at(const Json& json, const char* pointer) {
  const Json::json_pointer path(pointer);
  return json.contains(path) ? json.at(path) : Json();
}

// "gpu-hang" as "GpuHang", which is how Kubernetes spells reasons.
std::string camel_case(const std::string& id) {
  std::string reason;
  for (std::string word : split(id, '-')) {
    if (!word.empty()) word[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(word[0])));
    reason += word;
  }
  return reason;
}

std::string condition_patch(const Json& node, const Health& health, const std::string& now) {
  Json condition = {{"type", kConditionType},
                    {"status", health.healthy ? "False"
                               : health.drain ? "True"
                                              : "Unknown"},
                    {"reason", camel_case(health.ids.empty() ? name_of(health.status) : health.ids.front())},
                    {"message", health.healthy ? "No fault stops a GPU from computing." : health.summary},
                    {"lastHeartbeatTime", now},
                    {"lastTransitionTime", now}};
  for (const Json& old : member_at(node, "/status/conditions")) {
    if (member_at(old, "/type") == kConditionType && member_at(old, "/status") == condition["status"]) {
      condition.erase("lastTransitionTime");
    }
  }
  return dump_json({{"status", {{"conditions", Json::array({condition})}}}});
}

// Nothing where it is not known. A node with no driver offers no GPU, and a taint would keep the installer away.
std::optional<bool> wants_taint(const Health& health) {
  if (health.lacks_gpus) return false;
  if (health.drain) return true;
  const bool has_no_fault = health.healthy || health.status == HealthStatus::Unverified;
  return has_no_fault && !has(health.warnings, name_of(id::kStateUnreadable)) ? std::optional(false) : std::nullopt;
}

std::string taints_patch(const Json& node, const Health& health) {
  Json taints = Json::array();
  bool tainted = false;
  for (const Json& taint : member_at(node, "/spec/taints")) {
    if (member_at(taint, "/key") == kTaintKey) {
      tainted = true;
    } else {
      taints.push_back(taint);
    }
  }
  const bool wanted = wants_taint(health).value_or(tainted);
  if (tainted == wanted) return "";
  if (wanted) taints.push_back({{"key", kTaintKey}, {"value", "true"}, {"effect", "NoSchedule"}});
  return dump_json({{"metadata", {{"resourceVersion", member_at(node, "/metadata/resourceVersion")}}},
                    {"spec", {{"taints", taints}}}});
}

}  // namespace

template <class T>
std::string to_message(const T& value) {
  return dump_json(encode(value)) + '\n';
}

template <class T>
Result<T> from_message(std::string_view text) {
  return decode_text<T>(text);
}

template std::string to_message(const ServiceSettings&);
template std::string to_message(const Health&);
template std::string to_message(const HttpCall&);
template std::string to_message(const HttpResponse&);
template Result<ServiceSettings> from_message(std::string_view);
template Result<Health> from_message(std::string_view);
template Result<HttpCall> from_message(std::string_view);
template Result<HttpResponse> from_message(std::string_view);

std::string events_to_json(const std::vector<ServiceEvent>& events) {
  return dump_json({{"schema", 1}, {"events", encode(events)}}, 2) + '\n';
}

Result<NodePatches> patches_for_node(std::string_view node, const Health& health, const std::string& now) {
  const auto json = parse_json(node);
  if (!json) return json.error();
  return NodePatches{condition_patch(*json, health, now), taints_patch(*json, health)};
}

}  // namespace gpuready
