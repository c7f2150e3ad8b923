#include "daemon/kubernetes/marks.hpp"

#include "daemon/drain.hpp"
#include "model/json_codec.hpp"

namespace gpuready {
namespace {

// "gpu-hang" as "GpuHang", which is how Kubernetes spells reasons.
std::string camel_case(const std::string& id) {
  std::string reason;
  for (std::string word : split(id, '-')) {
    if (!word.empty()) word[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(word[0])));
    reason += word;
  }
  return reason;
}

}  // namespace

std::string label_of(const Json& object, const std::string& name) {
  return text_at(object, "/metadata/labels/" + replace_all(name, "/", "~1"));
}

Json taint_patch(const Json& node, std::optional<bool> wanted) {
  Json taints = Json::array();
  bool tainted = false;
  for (const Json& taint : member_at(node, "/spec/taints")) {
    if (member_at(taint, "/key") == kTaintKey) {
      tainted = true;
    } else {
      taints.push_back(taint);
    }
  }
  if (tainted == wanted.value_or(tainted)) return nullptr;
  if (!tainted) taints.push_back({{"key", kTaintKey}, {"value", "true"}, {"effect", "NoSchedule"}});
  return {{"metadata", {{"resourceVersion", member_at(node, "/metadata/resourceVersion")}}},
          {"spec", {{"taints", taints}}}};
}

Json condition_removal() {
  const Json gone = {{"type", kConditionType}, {"$patch", "delete"}};
  return {{"status", {{"conditions", Json::array({gone})}}}};
}

Json condition_patch(const Json& node, const Health& health, bool brake_passed, const std::string& now) {
  std::string before;
  for (const Json& old : member_at(node, "/status/conditions")) {
    if (member_at(old, "/type") == kConditionType) before = text_at(old, "/status");
  }
  // Remediation controllers act on "True", so the brake holds that back too.
  const bool out = health.drain && node_should_be_out(health, brake_passed).value_or(before == "True");
  const std::string status = health.healthy ? "False" : out ? "True" : "Unknown";
  const std::string aside = health.drain && !out ? " The brake keeps the node in service." : "";
  Json condition = {{"type", kConditionType},
                    {"status", status},
                    {"reason", camel_case(health.ids.empty() ? name_of(health.status) : health.ids.front())},
                    {"message", health.healthy ? "No fault stops a GPU from computing." : health.summary + aside},
                    {"lastHeartbeatTime", now}};
  if (status != before) condition["lastTransitionTime"] = now;
  return {{"status", {{"conditions", Json::array({condition})}}}};
}

}  // namespace gpuready
