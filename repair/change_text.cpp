#include "base/format.hpp"
#include "repair/change.hpp"

namespace gpuready {

std::string describe_apply(const Change& change) {
  switch (change.kind) {
    case ChangeKind::MakeFolder:
      return "make the folder " + change.path;
    case ChangeKind::WriteFile:
      return format("{} {}: {}", change.before ? "replace" : "write", change.path,
                    join(lines(trim(change.text)), "; "));
    case ChangeKind::DisableLine:
      return format("comment out '{}' in {}", replace_all(change.text, "\n", " "), change.path);
    case ChangeKind::DisableFile:
      return format("rename {} to {}", change.path, change.moved_to);
    case ChangeKind::AddGroup:
      return format("add the line {} to {}", change.text, change.path);
    case ChangeKind::AddMember:
      return format("add {} to the group {} in {}", change.user, change.group, change.path);
    case ChangeKind::GiveNode:
      return format("give {} the group {} and the mode 0660", change.path, change.group);
  }
  return "";
}

std::string describe_revert(const Change& change) {
  switch (change.kind) {
    case ChangeKind::MakeFolder:
      return format("remove the folder {}, if it is empty", change.path);
    case ChangeKind::WriteFile:
      return format("{} {}", change.before ? "put back the earlier" : "remove", change.path);
    case ChangeKind::DisableLine:
      return format("put back '{}' in {}", replace_all(change.text, "\n", " "), change.path);
    case ChangeKind::DisableFile:
      return format("rename {} to {}", change.moved_to, change.path);
    case ChangeKind::AddGroup:
      return format("remove the group {} from {}, unless others have joined it", change.group, change.path);
    case ChangeKind::AddMember:
      return format("take {} out of the group {} in {}", change.user, change.group, change.path);
    case ChangeKind::GiveNode:
      return format("give {} back the gid {} and the mode {:04o}", change.path, change.old_gid, change.old_mode);
  }
  return "";
}

}  // namespace gpuready
