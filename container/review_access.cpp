#include "container/reviewer.hpp"
#include "queries/permissions.hpp"
#include "rules/causes.hpp"
#include "rules/container/engines.hpp"
#include "rules/container/launch.hpp"

namespace gpuready {
namespace {

constexpr uint32_t kUnmappedId = 65534;

bool is_keep_groups(const std::string& group) { return group == "keep-groups"; }

Fix numeric_group_fix(const Reviewer& reviewer) {
  const Strings gids = reviewer.plan.values(Need::Group);
  if (gids.empty()) return {"Leave it out. It gives no access to the GPU here."};
  return {format("Give this host's gid as a number: --group-add {} (in Compose, group_add: [\"{}\"]).",
                 join(gids, " --group-add "), join(gids, "\", \""))};
}

void unknown_group(Reviewer& reviewer, const RunFlag& flag, std::string summary, Severity severity) {
  Finding finding{.id = id::kContainerGroupUnknown,
                  .severity = severity,
                  .summary = std::move(summary),
                  .evidence = {flag.where()},
                  .fix = {numeric_group_fix(reviewer)}};
  const auto& host_groups = reviewer.host.system.device_groups;
  if (const auto own = host_groups.find(flag.value); own != host_groups.end()) {
    finding.evidence.push_back(
        format("the host's {} is gid {}, but names are looked up in the image", own->first, own->second));
  }
  reviewer.faults.push_back({std::move(finding), {flag}});
}

// With no image to look in, a name gets the benefit of the doubt. Only video is in every image, as 44 in most.
void add_unverifiable_group(Reviewer& reviewer, const RunFlag& flag) {
  Subject& user = reviewer.inside.subject;
  if (flag.value == "video") return user.groups.push_back(44);
  const bool computed = flag.value.find_first_of("$`") != std::string::npos;
  for (const Node& node : reviewer.host.nodes) {
    if (computed || node.group == flag.value) user.groups.push_back(node.gid);
  }
  if (flag.value != "render") return;
  unknown_group(reviewer, flag,
                "Most images have no group render, and then do not start. One that has it gives it "
                "its own gid, not this host's.",
                Severity::Warning);
}

void add_group(Reviewer& reviewer, const RunFlag& flag) {
  if (const auto gid = reviewer.image.gid_of(flag.value)) {
    reviewer.inside.subject.groups.push_back(*gid);
  } else if (is_keep_groups(flag.value)) {
    if (reviewer.engine.kind == EngineKind::Podman) return;
    unknown_group(reviewer, flag,
                  "keep-groups is a word of Podman's. Docker looks for a group of that name, and does "
                  "not start the container.",
                  Severity::Error);
  } else if (flag.value.empty()) {
    unknown_group(reviewer, flag, "A group is empty, most likely because its variable is not set.", Severity::Error);
  } else if (!reviewer.image.unknown.empty() || flag.value.find_first_of("$`") != std::string::npos) {
    add_unverifiable_group(reviewer, flag);
  } else {
    unknown_group(
        reviewer, flag,
        format("The image {} has no group {}, so the container does not start.", reviewer.line.image, flag.value),
        Severity::Error);
  }
}

std::vector<Node> guarded_nodes_given(const Reviewer& reviewer) {
  std::vector<Node> nodes = reviewer.inside.nodes;
  std::erase_if(nodes, [](const Node& node) { return !node.required || !node.present || is_open_to_all(node); });
  return nodes;
}

bool keeps_groups(const RunLine& line) {
  return has(line.values("group-add"), "keep-groups") || has(line.values("annotation"), kKeepGroupsAnnotation);
}

std::optional<FlagFault> rootless_fault(const Reviewer& reviewer) {
  const std::vector<Node> guarded = guarded_nodes_given(reviewer);
  if (auto obstacle = rootless_obstacle(reviewer.host, reviewer.engine, guarded)) return FlagFault{*obstacle};
  Engine as_asked = reviewer.engine;
  as_asked.runtimes.clear();
  if (!reviewer.line.value("runtime").empty()) as_asked.oci_runtime = split(reviewer.line.value("runtime"), '/').back();
  auto on_runc = keeps_groups(reviewer.line) ? rootless_obstacle(reviewer.host, as_asked, guarded) : std::nullopt;
  if (!on_runc) return std::nullopt;
  on_runc->fix = {{"crun is installed. Start the container with --runtime crun."}};
  return FlagFault{*on_runc, reviewer.flags_where("runtime", [](const std::string&) { return true; })};
}

// The node is the host's own, bound in. Only the container's root, or a user with keep-id, is the host's user.
bool opens_rootless(const Reviewer& reviewer, const Node& node) {
  const Subject& owner = reviewer.host.subject;
  const bool keeps_id = reviewer.line.value("userns").starts_with("keep-id");
  const uint32_t uid = reviewer.inside.subject.uid;
  const bool is_owner = keeps_id ? uid == owner.uid : uid == 0;
  Subject outside{.uid = is_owner ? owner.uid : kUnmappedId, .gid = is_owner ? owner.gid : kUnmappedId};
  if (keeps_groups(reviewer.line)) outside.groups = owner.groups;
  return mode_allows(node, outside);
}

void predict_opens(Reviewer& reviewer) {
  const Engine& engine = reviewer.engine;
  const std::string userns = reviewer.line.value("userns");
  const bool remapped = (engine.userns_remap && userns != "host") || (!engine.rootless && userns.starts_with("auto"));
  const auto obstacle = rootless_fault(reviewer);
  if (obstacle) reviewer.faults.push_back(*obstacle);
  reviewer.inside.system.user_namespace = engine.rootless || remapped;
  for (Node& node : reviewer.inside.nodes) {
    if (!node.present) continue;
    // A rootful engine makes the node anew, without its ACL.
    if (!engine.rootless) node.acl.clear();
    const bool opens =
        obstacle || is_open_to_all(node) ||
        (engine.rootless ? opens_rootless(reviewer, node) : !remapped && mode_allows(node, reviewer.inside.subject));
    node.open = opens ? "ok" : "EACCES";
    if (opens || !reviewer.inside.system.user_namespace) continue;
    node.gid = kUnmappedId;
    node.group = "nogroup";
  }
}

void review_user_switch(Reviewer& reviewer) {
  const auto step = find_user_switch(reviewer.image, reviewer.line);
  if (!step || reviewer.inside.subject.uid != 0) return;
  const Subject user = image_account(reviewer.image, step->user);
  for (const Node& node : guarded_nodes_given(reviewer)) {
    if (mode_allows(node, user) || groups_with_access(node).empty()) continue;
    const bool certain = step->certain && reviewer.image.unknown.empty();
    reviewer.faults.push_back(
        {{.id = id::kEntrypointDropsGroups,
          .severity = certain ? Severity::Error : Severity::Warning,
          .gpus = node.gpus,
          .summary = format("The container's start switches to the user {}, which discards --group-add. The image does "
                            "not give that user gid {}.",
                            step->user, node.gid),
          .evidence = {step->evidence, describe_ownership(node)},
          .fix = switched_user_fixes(step->user, node.gid)}});
  }
}

}  // namespace

void review_access(Reviewer& reviewer) {
  const RunLine& line = reviewer.line;
  Subject& user = reviewer.inside.subject;
  std::string named = line.values("user").empty() ? reviewer.image.settings.user : line.value("user");
  if (named.empty() && line.value("userns").starts_with("keep-id")) named = std::to_string(reviewer.host.subject.uid);
  user = image_account(reviewer.image, named);
  append(user.groups, reviewer.passed.cdi_groups);
  for (const RunFlag& flag : line.flags) {
    if (flag.name == "group-add") add_group(reviewer, flag);
  }
  predict_opens(reviewer);
  review_user_switch(reviewer);
}

}  // namespace gpuready
