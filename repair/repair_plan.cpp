#include "repair/repair_plan.hpp"

#include <sys/stat.h>

#include <cerrno>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/trust.hpp"
#include "repair/group_file.hpp"
#include "repair/safety.hpp"

namespace gpuready {
namespace {

constexpr const char* kGroupFile = "/etc/group";
constexpr const char* kShadowGroupFile = "/etc/gshadow";
constexpr const char* kRenderGroup = "render";

// Paths come partly from the judged user's variables. Root must neither write where that user can, nor make every
// program load code from there.
Result<Changes> plan_write(const std::string& path, const std::string& content) {
  for (const std::string& line : lines(content)) {
    if (!line.starts_with('/')) continue;
    if (const Status safe = require_root_only(line); !safe) return safe.error();
    const bool on_linker_path = path.starts_with("/etc/ld.so.conf");
    if (const Status safe = on_linker_path ? require_nothing_shadowed(line) : Done{}; !safe) return safe.error();
  }
  const auto before = read_regular_file(path);
  if (!before && !before.error().absent()) return before.error();
  if (!before && read_link(path)) return Error{format("{} is a link that leads nowhere", path)};
  if (before && *before == content) return Changes{};
  Changes changes{{.path = path, .text = content, .before = before ? std::optional(*before) : std::nullopt}};
  for (std::string folder = parent_path(path); !exists(folder); folder = parent_path(folder)) {
    changes.insert(changes.begin(), {.kind = ChangeKind::MakeFolder, .path = folder});
  }
  return changes;
}

Result<Changes> changes_for(const DisableLine& repair) {
  const auto text = read_regular_file(repair.path);
  if (!text) return text.error();
  if (const Status safe = require_rest_unchanged(repair, *text); !safe) return safe.error();
  return Changes{{.kind = ChangeKind::DisableLine, .path = repair.path, .text = repair.statement, .line = repair.line}};
}

Result<Changes> changes_for(const WriteFile& repair) { return plan_write(repair.path, repair.content); }

Result<Changes> changes_for(const DisableFile& repair) {
  const std::string& path = repair.path;
  if (!exists(path) && !read_link(path)) return Changes{};
  std::string free_name = path + ".disabled";
  for (int number = 2; exists(free_name); ++number) free_name = format("{}.disabled{}", path, number);
  return Changes{{.kind = ChangeKind::DisableFile, .path = path, .moved_to = free_name}};
}

// A group that lives in a directory or in /usr/lib/group gets a local line with the same gid, to hold the member.
Result<Changes> changes_for(const JoinGroup& repair) {
  const std::string& group = repair.group;
  if ((group + repair.user).find_first_of(":,\n") != std::string::npos) {
    return Error{format("the name {} or {} cannot stand in {}", repair.user, group, kGroupFile)};
  }
  const auto groups = read_regular_file(kGroupFile);
  if (!groups) return groups.error();
  const bool is_new = !lists_group(*groups, group);
  std::optional<uint64_t> gid = find_gid(group);
  if (!gid) gid = repair.gid;
  if (!gid) gid = unused_system_gid();
  if (!gid) return Error{"no system gid is free"};
  if (const Status safe = require_only_gpu_rights(group, static_cast<uint32_t>(*gid)); !safe) return safe.error();

  // The group file is changed last and undone first, so that a half-made group is still seen as new.
  Changes changes;
  for (const auto& [path, line] :
       {std::pair(kShadowGroupFile, format("{}:!::", group)), std::pair(kGroupFile, format("{}:x:{}:", group, *gid))}) {
    const auto text = read_regular_file(path);
    if (!text) continue;
    const std::string with_line = is_new ? with_group(*text, line) : *text;
    if (with_line != *text)
      changes.push_back({.kind = ChangeKind::AddGroup, .path = path, .text = line, .group = group});
    if (with_member(with_line, group, repair.user) == with_line) continue;
    changes.push_back({.kind = ChangeKind::AddMember, .path = path, .group = group, .user = repair.user});
  }
  return changes;
}

// The rule serves every later boot. The nodes are changed directly, since udev may not be running.
Result<Changes> changes_for(const InstallDeviceRules& repair) {
  auto changes = plan_write(repair.path, repair.content);
  if (!changes) return changes;
  for (const std::string& path : repair.nodes) {
    struct stat node{};
    if (::stat(path.c_str(), &node) != 0) return system_error(path, errno);
    const uint32_t mode = node.st_mode & 0777;
    if (!S_ISCHR(node.st_mode) || (mode == 0660 && node.st_gid == find_gid(kRenderGroup))) continue;
    changes->push_back(
        {.kind = ChangeKind::GiveNode, .path = path, .group = kRenderGroup, .old_gid = node.st_gid, .old_mode = mode});
  }
  return changes;
}

template <class Kind>
Result<Changes> safe_changes_for(const Kind& repair) {
  if constexpr (requires { repair.path; }) {
    if (!repair.path.starts_with('/')) return Error{format("{} is not an absolute path", repair.path)};
    if (const Status safe = require_root_only(repair.path); !safe) return safe.error();
  }
  return changes_for(repair);
}

// Two findings may ask for the same change, or for two contents of one file: the first is taken.
void add_item(RepairPlan& plan, const std::string& reason, const Changes& wanted) {
  Changes planned = plan.changes();
  RepairPlan::Item item{reason};
  for (const Change& change : wanted) {
    const auto repeats = [&](const Change& other) {
      const bool one_per_path = change.kind == ChangeKind::WriteFile || change.kind == ChangeKind::GiveNode;
      return other == change || (one_per_path && other.path == change.path);
    };
    if (std::ranges::any_of(planned, repeats)) continue;
    planned.push_back(change);
    item.changes.push_back(change);
  }
  if (!item.changes.empty()) plan.items.push_back(std::move(item));
}

}  // namespace

Changes RepairPlan::changes() const {
  Changes all;
  for (const Item& item : items) append(all, item.changes);
  return all;
}

RepairPlan plan_repairs(const Findings& findings, const Changes& journalled) {
  RepairPlan plan;
  Changes unfinished = journalled;
  std::erase_if(unfinished, [](const Change& change) { return change.finished; });
  add_item(plan, "An earlier run was interrupted.", unfinished);
  for (const Finding& finding : findings) {
    Changes wanted;
    for (const Fix& fix : finding.fix) {
      if (!fix.repair || finding.severity == Severity::Info) continue;
      const auto changes = std::visit([](const auto& repair) { return safe_changes_for(repair); }, *fix.repair);
      if (!changes) plan.declined.push_back(format("{}: {}", name_of(finding.id), changes.error().message));
      append(wanted, changes.value_or({}));
    }
    add_item(plan, finding.summary, wanted);
    for (const Fix& fix : finding.fix) {
      if (fix.still_needed && !wanted.empty()) add_once(plan.still_needed, *fix.still_needed);
    }
  }
  return plan;
}

}  // namespace gpuready
