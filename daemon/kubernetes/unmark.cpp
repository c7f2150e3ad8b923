#include "daemon/kubernetes/unmark.hpp"

#include "base/format.hpp"
#include "daemon/call.hpp"
#include "daemon/kubernetes/device_taints.hpp"
#include "daemon/kubernetes/marks.hpp"
#include "model/json_codec.hpp"

namespace gpuready {
namespace {

// The label of the fleet goes last, so that another try finds what this one has left.
Status unmark_node(const KubernetesApi& api, const std::string& name) {
  using namespace node_label;
  const std::string path = node_path(name);
  const auto node = api.patch(path + "/status", "strategic-merge", condition_removal());
  if (!node) return node.error().absent() ? Status(Done{}) : node.error();
  if (const Status lifted = set_taint(api, *node, false); !lifted) return lifted.error();
  Json changes;
  for (const char* label : {kFleet, kFault, kFaultSince, kBrake}) changes["metadata"]["labels"][label] = nullptr;
  return api.patch(path, "merge", changes).status();
}

}  // namespace

Result<size_t> unmark_fleet(const KubernetesApi& api, const std::string& fleet) {
  const std::string selector = format("{}={}", node_label::kFleet, fleet);
  if (const Status removed = remove_device_taints(api, selector); !removed) return removed.error();
  size_t count = 0;
  std::string page;
  do {
    const auto list = api.get(
        format("/api/v1/nodes?limit=50&labelSelector={}&continue={}", url_encoded(selector), url_encoded(page)));
    if (!list) return list.error();
    for (const Json& node : member_at(*list, "/items")) {
      if (const Status done = unmark_node(api, text_at(node, "/metadata/name")); !done) return done.error();
      ++count;
    }
    page = text_at(*list, "/metadata/continue");
  } while (!page.empty());
  return count;
}

}  // namespace gpuready
