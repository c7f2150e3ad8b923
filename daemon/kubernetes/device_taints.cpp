#include "daemon/kubernetes/device_taints.hpp"

#include "base/format.hpp"
#include "daemon/call.hpp"
#include "daemon/drain.hpp"
#include "daemon/kubernetes/marks.hpp"
#include "model/json_codec.hpp"

namespace gpuready {
namespace {

constexpr const char* kNodeUidLabel = "gpuready/node-uid";  // A node's name may be too long for a label.
constexpr const char* kCardAnnotation = "gpuready/card";

struct OfferedDevice {
  Json selector;
  const GpuStatus* card = nullptr;  // Null for a device that is none of ours.
};

Result<Json> list_in_any_version(const KubernetesApi& api, const Strings& versions, const std::string& resource,
                                 const std::string& query, std::string& path) {
  for (const std::string& version : versions) {
    path = format("/apis/resource.k8s.io/{}/{}", version, resource);
    const auto list = api.get(format("{}?{}", path, query));
    if (list) return member_at(*list, "/items");
    if (!list.error().absent()) return list.error();
  }
  return Error{format("the API server does not serve {}; turn on their feature gate and API version", resource),
               ENOENT};
}

// Drivers and their releases name the attribute differently, but each gives the card's address or UUID in one.
const GpuStatus* card_of_device(const Json& device, const std::vector<GpuStatus>& cards) {
  Strings values;
  for (const Json& attribute : member_at(device, device.contains("basic") ? "/basic/attributes" : "/attributes")) {
    values.push_back(lower(text_at(attribute, "/string")));
  }
  const auto card = std::ranges::find_if(cards, [&](const GpuStatus& one) {
    return has(values, one.gpu.card()) || (!one.gpu.identity().empty() && has(values, lower(one.gpu.identity())));
  });
  return card == cards.end() ? nullptr : &*card;
}

Result<std::vector<OfferedDevice>> offered_devices(const KubernetesApi& api, const std::string& node_name,
                                                   const std::vector<GpuStatus>& cards) {
  std::string path;
  const auto slices = list_in_any_version(api, words("v1 v1beta2 v1beta1"), "resourceslices",
                                          "fieldSelector=" + url_encoded("spec.nodeName=" + node_name), path);
  if (!slices) return slices.error();
  std::vector<OfferedDevice> devices;
  for (const Json& slice : *slices) {
    for (const Json& device : member_at(slice, "/spec/devices")) {
      const Json selector = {{"driver", text_at(slice, "/spec/driver")},
                             {"pool", text_at(slice, "/spec/pool/name")},
                             {"device", text_at(device, "/name")}};
      if (std::ranges::count(devices, selector, &OfferedDevice::selector) == 0) {
        devices.push_back({selector, card_of_device(device, cards)});
      }
    }
  }
  return devices;
}

bool rule_selects(const Json& rule, const OfferedDevice& device) {
  return std::ranges::all_of(Strings{"/driver", "/pool", "/device"}, [&](const std::string& field) {
    return text_at(rule, "/spec/deviceSelector" + field) == text_at(device.selector, field);
  });
}

// The node owns the rule, which so goes when the node does.
Json rule_for(const OfferedDevice& device, const Json& node, const std::string& fleet, const std::string& path) {
  const std::string uid = text_at(node, "/metadata/uid");
  const std::string node_name = text_at(node, "/metadata/name");
  const std::string name = format("gpuready.{}.{}.{}", text_at(device.selector, "/device"),
                                  text_at(device.selector, "/driver"), node_name.size() > 100 ? uid : node_name);
  const Json owner = {{"apiVersion", "v1"}, {"kind", "Node"}, {"name", node_name}, {"uid", uid}};
  const Strings& ids = device.card->health.ids;
  return {
      {"apiVersion", parent_path(path).substr(std::string_view("/apis/").size())},
      {"kind", "DeviceTaintRule"},
      {"metadata",
       {{"name", name},
        {"labels", {{kNodeUidLabel, uid}, {node_label::kFleet, fleet}}},
        {"annotations", {{kCardAnnotation, device.card->gpu.card()}}},
        {"ownerReferences", Json::array({owner})}}},
      {"spec",
       {{"deviceSelector", device.selector},
        {"taint", {{"key", kTaintKey}, {"value", ids.empty() ? "stale" : ids.front()}, {"effect", "NoSchedule"}}}}}};
}

// A driver that restarts withdraws its devices for a while, and the rule must be there when they return.
const GpuStatus* card_of_rule(const Json& rule, const std::vector<OfferedDevice>& devices,
                              const std::vector<GpuStatus>& cards) {
  const auto device = std::ranges::find_if(devices, [&](const OfferedDevice& one) { return rule_selects(rule, one); });
  if (device != devices.end() && device->card != nullptr) return device->card;
  const std::string address = text_at(rule, "/metadata/annotations/" + replace_all(kCardAnnotation, "/", "~1"));
  const auto card = std::ranges::find_if(cards, [&](const GpuStatus& one) { return one.gpu.card() == address; });
  return card == cards.end() ? nullptr : &*card;
}

// `path` is set to their collection, in the newest version that the server has.
Result<Json> list_device_taints(const KubernetesApi& api, const std::string& label_selector, std::string& path) {
  return list_in_any_version(api, words("v1 v1beta2 v1alpha3"), "devicetaintrules",
                             "labelSelector=" + url_encoded(label_selector), path);
}

}  // namespace

std::string device_taints_of(const Json& node) {
  return format("{}={}", kNodeUidLabel, text_at(node, "/metadata/uid"));
}

Status remove_device_taints(const KubernetesApi& api, const std::string& label_selector) {
  std::string path;
  const auto rules = list_device_taints(api, label_selector, path);
  if (!rules && !rules.error().absent()) return rules.error();
  for (const Json& rule : rules.value_or(Json::array())) {
    if (const Status removed = api.remove(path + '/' + text_at(rule, "/metadata/name")); !removed)
      return removed.error();
  }
  return Done{};
}

Result<Strings> keep_device_taints(const KubernetesApi& api, const Json& node, const std::string& fleet,
                                   const std::vector<GpuStatus>& cards, bool brake_passed) {
  const auto wish = [&](const GpuStatus* card) -> std::optional<bool> {
    return card == nullptr ? false : card_should_be_out(card->health, brake_passed);
  };
  std::string path;
  const auto rules = list_device_taints(api, device_taints_of(node), path);
  if (!rules) return rules.error();
  Strings unoffered;
  for (const GpuStatus& card : cards) {
    if (wish(&card).value_or(false)) unoffered.push_back(card.gpu.card());
  }
  if (rules->empty() && unoffered.empty()) return unoffered;
  const auto devices = offered_devices(api, text_at(node, "/metadata/name"), cards);
  if (!devices) return devices.error();
  for (const OfferedDevice& device : *devices) {
    if (!wish(device.card).value_or(false)) continue;
    std::erase(unoffered, device.card->gpu.card());
    if (std::ranges::any_of(*rules, [&](const Json& rule) { return rule_selects(rule, device); })) continue;
    if (const Status made = api.create(path, rule_for(device, node, fleet, path)); !made) return made.error();
  }
  for (const Json& rule : *rules) {
    if (wish(card_of_rule(rule, *devices, cards)).value_or(true)) continue;
    if (const Status removed = api.remove(path + '/' + text_at(rule, "/metadata/name")); !removed)
      return removed.error();
  }
  // A card that is gone can be given to no job, where a driver offers the others.
  const bool has_driver = std::ranges::any_of(*devices, [](const OfferedDevice& one) { return one.card != nullptr; });
  for (const GpuStatus& card : cards) {
    if (card.lost && has_driver) std::erase(unoffered, card.gpu.card());
  }
  return unoffered;
}

}  // namespace gpuready
