#include "container/planner.hpp"
#include "queries/permissions.hpp"
#include "rules/container/engines.hpp"

namespace gpuready {
namespace {

// A CDI device's nodes count too: the engine makes them with the host's gids.
std::vector<Node> guarded_nodes(const Planner& planner) {
  std::vector<Node> nodes = planner.plan.nodes;
  for (const Node& node : planner.host.nodes) {
    const bool needed = node.required && node.is_device &&
                        std::ranges::any_of(planner.plan.gpus, [&](const Gpu& gpu) { return has(node.gpus, gpu.id); });
    if (needed && std::ranges::find(nodes, node.path, &Node::path) == nodes.end()) nodes.push_back(node);
  }
  std::erase_if(nodes, is_open_to_all);
  return nodes;
}

// An engine makes the node anew, with the owner and mode but no ACL. So only the node's own gid can help.
void plan_groups(Planner& planner, const std::vector<Node>& guarded) {
  std::map<uint32_t, Strings> owned;
  Strings roots_alone;
  for (const Node& node : guarded) {
    const bool group_may = node.gid != 0 && (node.mode & 060) == 060;
    (group_may ? owned[node.gid] : roots_alone).push_back(node.path);
  }
  for (const auto& [gid, paths] : owned) {
    planner.add({Need::Group, std::to_string(gid), "",
                 format("the gid of {}, by number, since a name is looked up in the image", listed(paths, 3))});
  }
  if (roots_alone.empty()) return;
  planner.plan.notes.push_back(format(
      "no group may use {}, so only the container's root can; `gpuready doctor` says more", listed(roots_alone, 3)));
}

void plan_kept_groups(Planner& planner, const std::vector<Node>& guarded) {
  const Engine& engine = planner.plan.engine;
  const auto obstacle = rootless_obstacle(planner.host, engine, guarded);
  if (obstacle) planner.plan.obstacles.push_back(*obstacle);
  const bool has_crun = engine.oci_runtime == "crun" || has(engine.runtimes, "crun");
  if (engine.kind == EngineKind::Docker || (!has_crun && !obstacle)) {
    if (!obstacle) planner.plan.notes.emplace_back("you open the nodes by name, so only the container's root can too");
    return;
  }
  if (engine.oci_runtime != "crun") planner.add({Need::Runtime, "crun", "", "runc ignores keep-groups"});
  const std::string reason = "a rootless container cannot be given the host's gids, only keep yours";
  // A client of Podman's service may not say keep-groups.
  planner.add(engine.endpoint.text.empty() ? PlanEntry{Need::KeepGroups, "", "", reason}
                                           : PlanEntry{Need::Annotation, kKeepGroupsAnnotation, "", reason});
}

void plan_selinux(Planner& planner) {
  const Strings& allowed = planner.host.containers.selinux_booleans;
  const auto is_allowed = [&](const Node& node) {
    return node.path.starts_with("/dev/dri/") && has(allowed, "container_use_dri_devices");
  };
  const bool only_allowed = !planner.plan.nodes.empty() && std::ranges::all_of(planner.plan.nodes, is_allowed);
  if (!planner.plan.engine.selinux || has(allowed, "container_use_devices") || only_allowed) return;
  planner.add(
      {Need::SecurityOption, "label=disable", "",
       "SELinux denies containers these devices; `setsebool -P container_use_devices true` allows them to all"});
}

}  // namespace

void plan_access(Planner& planner) {
  const std::vector<Node> guarded = guarded_nodes(planner);
  if (!guarded.empty() && planner.plan.engine.rootless) {
    plan_kept_groups(planner, guarded);
  } else if (!guarded.empty()) {
    if (planner.plan.engine.userns_remap) {
      planner.add(
          {Need::HostUserNamespace, "", "", "userns-remap maps none of the host's gids, so this container opts out"});
    }
    plan_groups(planner, guarded);
  }
  plan_selinux(planner);
}

}  // namespace gpuready
