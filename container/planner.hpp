#pragma once

// The steps of plan_launch, which share one draft.

#include "container/launch_plan.hpp"

namespace gpuready {

struct Planner {
  const Snapshot& host;
  const PlanRequest& request;
  LaunchPlan plan;

  [[nodiscard]] bool wants(Profile profile) const { return has(request.profiles, profile); }
  [[nodiscard]] std::vector<const Gpu*> gpus_of(Vendor vendor) const;
  // An entry that is already there is not added again.
  void add(PlanEntry entry);
  void add_node(const Node& node, std::string reason, Vendor vendor);
};

// Nodes, the driver's files, and NVIDIA's CDI names or toolkit.
void plan_devices(Planner& planner);
// Groups, user namespaces and SELinux.
void plan_access(Planner& planner);
// The nodes that computing on this GPU takes, and that the host lacks.
Strings absent_nodes(const Snapshot& host, const Gpu& gpu);
// Whether Docker's --gpus works, through NVIDIA's toolkit.
bool has_nvidia_hook(const Snapshot& host, const Engine& engine);

}  // namespace gpuready
