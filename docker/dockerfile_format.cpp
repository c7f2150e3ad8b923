#include "base/format.hpp"
#include "docker/formats.hpp"

namespace gpuready {
namespace {

// The script edits /etc/group itself, since images differ in whether they have groupadd, addgroup or neither.
constexpr std::string_view kJoinGroups = R"(ARG GPU_USERS
RUN set -e; \
    users="${GPU_USERS:-$(awk -F: '$3 >= 1000 && $3 < 65534 { print $1 }' /etc/passwd)}"; \
    for group in $GPU_GROUPS; do \
      name="${group%:*}"; gid="${group#*:}"; \
      if grep -q "^$name:" /etc/group; then name="gpu$gid"; fi; \
      grep -q "^[^:]*:[^:]*:$gid:" /etc/group || echo "$name:x:$gid:" >> /etc/group; \
      for user in $users; do \
        sed -i -E "/^[^:]*:[^:]*:$gid:/ { /[:,]$user(,|\$)/! s/\$/,$user/; s/:,/:/; }" /etc/group; \
      done; \
    done
)";

std::string safe_group_name(const LaunchPlan& plan, const std::string& gid) {
  for (const Node& node : plan.nodes) {
    const bool safe = node.group.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") == std::string::npos;
    if (std::to_string(node.gid) == gid && safe && !node.group.empty()) return node.group;
  }
  return "gpu" + gid;
}

}  // namespace

std::string dockerfile_text(const LaunchPlan& plan, const FormatOptions& options) {
  std::string text = options.image.empty() ? "" : format("FROM {}\n\n", options.image);
  Strings groups;
  for (const std::string& gid : plan.values(Need::Group))
    groups.push_back(format("{}:{}", safe_group_name(plan, gid), gid));
  if (groups.empty()) return text + "# This host's GPU nodes need no group, so the image needs no change.\n";
  text +=
      "# Puts the image's users (GPU_USERS, or all from uid 1000) in the groups that own this host's GPU nodes.\n"
      "# It runs as root, after those users are made. On another host the gids may differ.\n"
      "# The devices are still given at the start: docker run $(gpuready args) IMAGE\n";
  return format("{}ARG GPU_GROUPS=\"{}\"\n{}", text, join(groups, " "), kJoinGroups);
}

}  // namespace gpuready
