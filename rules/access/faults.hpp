#pragma once

#include "rules/topic.hpp"

namespace gpuready {

// What keeps the subject from using a node. Each node has at most one fault, so the access rules never overlap.
enum class NodeFault : uint8_t {
  None,
  ClosedFolder,
  Missing,
  NotPassed,
  Stale,
  Cgroup,
  Unmapped,
  SecurityModule,
  Acl,
  RootOnly,
  ContainerGroup,
  GroupMissing,
  GroupNotActive,
  Refused,
};

using Nodes = std::vector<const Node*>;

Nodes nodes_with(const Snapshot& machine, NodeFault fault);

// A finding on these nodes, with its GPUs, severity and evidence filled in.
Finding access_finding(const Snapshot& machine, const Nodes& nodes, const FindingId& id, std::string summary);

Strings paths_of(const Nodes& nodes);
// "You cannot open /dev/kfd", or the same of an account or a service.
std::string cannot_open(const Snapshot& machine, const Nodes& nodes);
// "you", "user llm", "ollama.service".
std::string subject_name(const Snapshot& machine);

}  // namespace gpuready
