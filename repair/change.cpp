#include "repair/change.hpp"

#include <shadow.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <functional>

#include "base/files.hpp"
#include "base/format.hpp"
#include "repair/group_file.hpp"
#include "repair/line_edits.hpp"

namespace gpuready {
namespace {

constexpr mode_t kNodeMode = 0660;

Status outcome_of(int status, const std::string& path) {
  return status == 0 ? Status(Done{}) : system_error(path, errno);
}

using Edit = std::function<std::string(const std::string& text)>;

// A file that has gone since needs no edit, either way.
Status edit_file(const std::string& path, const Edit& edit) {
  const auto text = read_regular_file(path);
  if (!text) return text.error().absent() ? Status(Done{}) : text.error();
  const std::string edited = edit(*text);
  return edited == *text ? Done{} : replace_file(path, edited);
}

Status disable_statement(const Change& change) {
  const auto text = read_regular_file(change.path);
  if (!text) return text.error().absent() ? Status(Done{}) : text.error();
  const auto edited = with_statement_disabled(*text, change.line, change.text);
  // A change with no line is from an interrupted run of an older release. The next round plans it afresh.
  if (!edited && change.line > 0)
    return Error{format("{} was changed by someone else, and is left as it is", change.path)};
  return edited.value_or(*text) == *text ? Done{} : replace_file(change.path, edited.value_or(*text));
}

// Under the lock that useradd, gpasswd and PAM take.
Status edit_accounts(const std::string& path, const Edit& edit) {
  if (::lckpwdf() != 0) return system_error("locking the account files", errno);
  Status status = edit_file(path, edit);
  ::ulckpwdf();
  return status;
}

// `from` and `to` are contents; nothing stands for no file.
Status exchange_content(const std::string& path, const std::optional<std::string>& from,
                        const std::optional<std::string>& to) {
  const auto read = read_regular_file(path);
  if (!read && !read.error().absent()) return read.error();
  const auto now = read ? std::optional(*read) : std::nullopt;
  if (now == to) return Done{};
  if (now != from) return Error{format("{} was changed by someone else, and is left as it is", path)};
  return to ? replace_file(path, *to) : outcome_of(::unlink(path.c_str()), path);
}

Status move_file(const std::string& from, const std::string& to) {
  struct stat status{};
  if (::lstat(from.c_str(), &status) != 0) return errno == ENOENT ? Status(Done{}) : system_error(from, errno);
  if (::lstat(to.c_str(), &status) == 0) return Error{format("{} is in the way of {}", to, from)};
  return outcome_of(std::rename(from.c_str(), to.c_str()), from);
}

Status give_node(const Change& change) {
  const auto gid = find_gid(change.group);
  if (!gid) return Error{format("{}: there is no group {}", change.path, change.group)};
  if (::chown(change.path.c_str(), -1, *gid) != 0) return system_error(change.path, errno);
  return outcome_of(::chmod(change.path.c_str(), kNodeMode), change.path);
}

// A node that has another group by now was given it on purpose.
Status take_node_back(const Change& change) {
  struct stat node{};
  if (::stat(change.path.c_str(), &node) != 0 || node.st_gid != find_gid(change.group)) return Done{};
  if (::chmod(change.path.c_str(), change.old_mode) != 0) return system_error(change.path, errno);
  return outcome_of(::chown(change.path.c_str(), -1, change.old_gid), change.path);
}

}  // namespace

void remove_drafts_beside(const std::string& path) {
  for (const std::string& draft : glob_paths(glob_escape(parent_path(path)) + "/.gpuready-??????")) {
    ::unlink(draft.c_str());
  }
}

Status apply_change(const Change& change) {
  const std::string& path = change.path;
  switch (change.kind) {
    case ChangeKind::MakeFolder:
      return make_directories(path);
    case ChangeKind::WriteFile:
      return exchange_content(path, change.before, change.text);
    case ChangeKind::DisableLine:
      return disable_statement(change);
    case ChangeKind::DisableFile:
      return move_file(path, change.moved_to);
    case ChangeKind::AddGroup:
      return edit_accounts(path, [&](const std::string& text) { return with_group(text, change.text); });
    case ChangeKind::AddMember:
      return edit_accounts(path, [&](const std::string& text) { return with_member(text, change.group, change.user); });
    case ChangeKind::GiveNode:
      return give_node(change);
  }
  return Done{};
}

Status revert_change(const Change& change) {
  const std::string& path = change.path;
  switch (change.kind) {
    case ChangeKind::MakeFolder:
      ::rmdir(path.c_str());  // The folder stays if others have put files in it.
      return Done{};
    case ChangeKind::WriteFile:
      return exists(path) ? exchange_content(path, change.text, change.before) : Done{};
    case ChangeKind::DisableLine:
      return edit_file(path, [&](const std::string& text) { return with_statement_enabled(text, change.text); });
    case ChangeKind::DisableFile:
      return move_file(change.moved_to, path);
    case ChangeKind::AddGroup:
      return edit_accounts(path, [&](const std::string& text) { return without_group(text, change.text); });
    case ChangeKind::AddMember:
      return edit_accounts(path,
                           [&](const std::string& text) { return without_member(text, change.group, change.user); });
    case ChangeKind::GiveNode:
      return take_node_back(change);
  }
  return Done{};
}

}  // namespace gpuready
