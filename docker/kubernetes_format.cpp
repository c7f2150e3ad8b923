#include "base/format.hpp"
#include "docker/formats.hpp"

namespace gpuready {
namespace {

// What each vendor's device plugin offers; empty if there is no plugin.
std::string plugin_resource(const Gpu& gpu) {
  if (gpu.vendor == Vendor::Amd || gpu.vendor == Vendor::Nvidia) return name_of(gpu.vendor) + ".com/gpu";
  return gpu.vendor == Vendor::Intel ? "gpu.intel.com/" + gpu.driver : "";
}

void add_to_pod(const PlanEntry& entry, Document& pod, Document& container) {
  if (entry.need == Need::Group) {
    pod.at("securityContext").at("supplementalGroups").add(Document::literal(entry.value));
  } else if (entry.need == Need::Capability) {
    container.at("securityContext").at("capabilities").at("add").add(Document::of(entry.value));
  } else if (entry.value == "seccomp=unconfined") {
    container.at("securityContext").at("seccompProfile").set("type", "Unconfined");
  } else if (entry.need == Need::SharedMemory) {
    container.at("volumeMounts").add({}).set("name", "shm").set("mountPath", "/dev/shm");
    pod.at("volumes")
        .add({})
        .set("name", "shm")
        .at("emptyDir")
        .set("medium", "Memory")
        .set("sizeLimit", entry.value + "Gi");
  }
}

}  // namespace

Result<std::string> kubernetes_text(const LaunchPlan& plan, const FormatOptions& options, Strings& notes) {
  std::map<std::string, int> counts;
  for (const Gpu& gpu : plan.gpus) ++counts[plugin_resource(gpu)];
  if (counts.empty() || counts.contains("")) {
    return Error{"only AMD, Intel and NVIDIA cards have a Kubernetes device plugin; give this GPU with --format cdi"};
  }
  Document container;
  container.set("name", options.name).set("image", options.image.empty() ? "IMAGE" : options.image);
  for (const auto& [resource, count] : counts) {
    container.at("resources").at("limits").set(resource, Document::literal(std::to_string(count)));
    notes.push_back(format("the node's device plugin must offer {}, and it chooses which GPUs the pod gets", resource));
  }
  Document root;
  root.set("apiVersion", "v1").set("kind", "Pod").at("metadata").set("name", options.name);
  Document& pod = root.at("spec");
  for (const PlanEntry& entry : plan.entries) add_to_pod(entry, pod, container);
  pod.at("containers").add(container);
  if (!plan.values(Need::Group).empty())
    notes.emplace_back("supplementalGroups has this node's gids; other nodes' may differ");
  note_left_out(plan, {Need::LockedMemory}, "a pod cannot set this limit, which it takes from the node's runtime",
                notes);
  return write_yaml_document(root);
}

}  // namespace gpuready
