#pragma once

// What a node's mode and ACL say. The kernel's own answer is in Node::open; these explain it.

#include "model/gpu.hpp"
#include "model/system.hpp"

namespace gpuready {

// The groups below this are the distribution's.
inline constexpr uint32_t kFirstSiteGid = 1000;

// Whether they let this subject read and write.
bool mode_allows(const Node& node, const Subject& subject);

// The groups, other than root's, whose members may read and write: the node's own first.
std::vector<uint32_t> groups_with_access(const Node& node);

// Whether a group of this name is there for GPUs. Any other may grant more, up to root.
bool is_gpu_group(std::string_view name);

// "/dev/kfd is root:render 0660".
std::string describe_ownership(const Node& node);

}  // namespace gpuready
