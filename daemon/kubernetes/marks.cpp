#include "daemon/kubernetes/marks.hpp"

#include "daemon/drain.hpp"
#include "model/json_codec.hpp"

namespace gpuready {
namespace {

constexpr const char* kTaintsPath = "/spec/taints";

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
  for (const Json& taint : member_at(node, kTaintsPath)) {
    if (member_at(taint, "/key") == kTaintKey) {
      tainted = true;
    } else {
      taints.push_back(taint);
    }
  }
  if (tainted == wanted.value_or(tainted)) return nullptr;
  if (!tainted) taints.push_back({{"key", kTaintKey}, {"value", "true"}, {"effect", "NoSchedule"}});
  return Json::array({{{"op", "test"}, {"path", kTaintsPath}, {"value", member_at(node, kTaintsPath)}},
                      {{"op", "add"}, {"path", kTaintsPath}, {"value", taints}}});
}

Status set_taint(const KubernetesApi& api, const Json& node, std::optional<bool> wanted) {
  const Json changes = taint_patch(node, wanted);
  if (changes.is_null()) return Done{};
  return api.patch(node_path(text_at(node, "/metadata/name")), "json", changes).status();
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
