#include "queries/permissions.hpp"

#include "base/format.hpp"

namespace gpuready {
namespace {

constexpr uint32_t kReadWrite = 6;

struct Grant {
  uint32_t id;
  bool read_write;
};

// With an ACL, the mode's group bits are the mask over every entry of the list.
bool mask_allows(const Node& node) { return (node.mode >> 3 & kReadWrite) == kReadWrite; }

std::vector<Grant> acl_grants(const Node& node, std::string_view kind) {
  std::vector<Grant> grants;
  for (const std::string& entry : node.acl) {
    const Strings parts = split(entry, ':');
    if (parts.size() != 3 || parts[0] != kind) continue;
    const auto id = static_cast<uint32_t>(parse_unsigned(parts[1]).value_or(node.gid));
    grants.push_back({id, parts[2].starts_with("rw") && mask_allows(node)});
  }
  return grants;
}

std::vector<Grant> group_grants(const Node& node) {
  if (node.acl.empty()) return {{node.gid, mask_allows(node)}};
  return acl_grants(node, "group");
}

}  // namespace

// The first class that matches decides, as in acl(5): owner, named user, groups, others.
bool mode_allows(const Node& node, const Subject& subject) {
  if (subject.uid == 0) return true;
  if (subject.uid == node.uid) return (node.mode >> 6 & kReadWrite) == kReadWrite;
  for (const Grant& user : acl_grants(node, "user")) {
    if (user.id == subject.uid) return user.read_write;
  }
  std::vector<Grant> held = group_grants(node);
  std::erase_if(held, [&](const Grant& group) { return !subject.holds_group(group.id); });
  if (!held.empty()) return std::ranges::any_of(held, &Grant::read_write);
  return (node.mode & kReadWrite) == kReadWrite;
}

std::vector<uint32_t> groups_with_access(const Node& node) {
  std::vector<uint32_t> groups;
  for (const Grant& group : group_grants(node)) {
    if (group.read_write && group.id != 0) add_once(groups, group.id);
  }
  return groups;
}

bool is_gpu_group(std::string_view name) {
  const std::string bare = lower(name);
  const auto mentions = [&](const std::string& word) { return contains(bare, word); };
  return has(words("render video graphics drm kfd rocm cuda nvidia mali vglusers"), bare) ||
         (mentions("gpu") && std::ranges::none_of(words("adm sudo wheel root"), mentions));
}

std::string describe_ownership(const Node& node) {
  return format("{} is {}:{} {:04o}{}", node.path, node.uid == 0 ? "root" : std::to_string(node.uid),
                node.group.empty() ? std::to_string(node.gid) : node.group, node.mode,
                node.acl.empty() ? "" : ", ACL " + join(node.acl, ","));
}

}  // namespace gpuready
