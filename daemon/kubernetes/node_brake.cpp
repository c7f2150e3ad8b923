#include "daemon/kubernetes/node_brake.hpp"

#include <ctime>

#include "base/format.hpp"
#include "daemon/kubernetes/marks.hpp"
#include "model/json_codec.hpp"

namespace gpuready {
namespace {

// An empty value takes the label away.
Status set_labels(const KubernetesApi& api, const ServiceSettings& settings, const StringMap& labels, Json& node) {
  Json changes = Json::object();
  for (const auto& [name, value] : labels) {
    if (label_of(node, name) != value) changes[name] = value.empty() ? Json() : Json(value);
  }
  if (changes.empty()) return Done{};
  auto patched = api.patch(node_path(settings.node_name), "merge", {{"metadata", {{"labels", changes}}}});
  if (!patched) return patched.error();
  node = std::move(*patched);
  return Done{};
}

Result<bool> brake_holds(const KubernetesApi& api, const ServiceSettings& settings, const std::string& cause) {
  using namespace node_label;
  const std::string fleet = format("{}={}", kFleet, settings.fleet);
  const std::string struck = format("{},{} in ({})", fleet, kFault, join(alike_causes(cause), ","));
  const int64_t since = struck_at_once_since(settings.brake, cause, std::time(nullptr));
  const auto alike = api.count_nodes(struck);
  if (!alike) return alike.error();
  // The limit only grows with the fleet, so a lone fault needs no other count.
  if (*alike <= settings.brake.limit(0)) return false;
  const auto all = api.count_nodes(fleet);
  if (!all) return all.error();
  const auto held = api.count_nodes(format("{},{}=held", struck, kBrake));
  if (!held) return held.error();
  const auto lately = api.count_nodes(format("{},{}>{}", struck, kFaultSince, since));
  if (!lately) return lately.error();
  return BrakeCount{.fleet = *all, .struck = *alike, .struck_lately = *lately, .engaged = *held > 0}.holds_back(
      settings.brake);
}

}  // namespace

Result<bool> pass_brake(const KubernetesApi& api, const ServiceSettings& settings, const std::string& cause,
                        Json& node) {
  using namespace node_label;
  StringMap labels = {{kFleet, settings.fleet}};
  if (label_of(node, kFault) != cause) {
    labels.insert(
        {{kFault, cause}, {kFaultSince, cause.empty() ? "" : std::to_string(std::time(nullptr))}, {kBrake, ""}});
  }
  if (const Status set = set_labels(api, settings, labels, node); !set) return set.error();
  if (cause.empty() || label_of(node, kBrake) == "passed") return !cause.empty();
  const auto holds = brake_holds(api, settings, cause);
  if (!holds) return holds.error();
  if (const Status set = set_labels(api, settings, {{kBrake, *holds ? "held" : "passed"}}, node); !set) {
    return set.error();
  }
  return !*holds;
}

}  // namespace gpuready
