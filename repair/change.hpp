#pragma once

#include "base/result.hpp"
#include "model/fields.hpp"

namespace gpuready {

enum class ChangeKind : uint8_t { MakeFolder, WriteFile, DisableLine, DisableFile, AddGroup, AddMember, GiveNode };
GPUREADY_ENUM_NAMES(ChangeKind, "make-folder", "write-file", "disable-line", "disable-file", "add-group", "add-member",
                    "give-node")

// One atomic step of a repair, with all that undoing it needs. Applying it twice is applying it once, and so is
// reverting it, so a run that was killed can be finished or undone from the journal alone.
struct Change {
  ChangeKind kind = ChangeKind::WriteFile;
  std::string path;                   // For AddGroup and AddMember, /etc/group or /etc/gshadow.
  std::string text;                   // The new content; the statement to disable; the new group's line.
  std::optional<std::string> before;  // What WriteFile replaces.
  std::string group;
  std::string user;
  std::string moved_to;
  uint32_t old_gid = 0;  // The node's.
  uint32_t old_mode = 0;
  bool finished = false;
  int line = 0;  // Where that statement starts.
  GPUREADY_FIELDS(kind, path, text, before, group, user, moved_to, old_gid, old_mode, finished, line)
  bool operator==(const Change&) const = default;
};

using Changes = std::vector<Change>;

// A write that was killed leaves its draft behind.
void remove_drafts_beside(const std::string& path);

Status apply_change(const Change& change);
// Reverting refuses to overwrite what someone else has written since.
Status revert_change(const Change& change);

// What applying or reverting would do, for the plan.
std::string describe_apply(const Change& change);
std::string describe_revert(const Change& change);

// The commands that tell the running system of these changes, as far as it has those services.
std::vector<Strings> reload_commands(const Changes& changes);

}  // namespace gpuready
