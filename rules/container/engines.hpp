#pragma once

// What stands between an engine and the GPUs. The doctor, launch plans and reviews all ask here.

#include "rules/topic.hpp"

namespace gpuready {

// "Docker 27.3.1", "rootless Podman".
std::string describe_engine(const Engine& engine);

// These findings are errors, which the doctor softens. `name` is empty if any engine would do.
Finding engine_missing(const Snapshot& machine, const std::string& name);
std::optional<Finding> engine_unreachable(const Engine& engine);
std::optional<Finding> engine_remote(const Snapshot& machine, const Engine& engine);

bool is_open_to_all(const Node& node);
// By owner or by an ACL entry, which a user namespace keeps for the container's root. It drops groups.
bool opens_without_groups(const Node& node, const Subject& subject);
// Why no flag lets a rootless engine's containers open these nodes; nothing if one does.
std::optional<Finding> rootless_obstacle(const Snapshot& machine, const Engine& engine, const std::vector<Node>& nodes);

// A warning, if what only NVIDIA's hook allowed would be lost when systemd reloads.
std::optional<Finding> reload_would_revoke(const Snapshot& machine, const Engine& engine);

}  // namespace gpuready
