#include "repair/group_file.hpp"

#include <grp.h>

#include <functional>

namespace gpuready {
namespace {

constexpr size_t kGroupFields = 4;

std::string edit_members(const std::string& text, const std::string& group,
                         const std::function<void(Strings& members)>& edit) {
  Strings rows = split(text, '\n');
  for (std::string& row : rows) {
    Strings fields = split(row, ':');
    if (fields.size() != kGroupFields || fields.front() != group) continue;
    Strings members = split(fields.back(), ',');
    edit(members);
    fields.back() = join(members, ",");
    row = join(fields, ":");
    break;
  }
  return join(rows, "\n");
}

}  // namespace

bool lists_group(const std::string& text, const std::string& group) {
  return contains('\n' + text, '\n' + group + ':');
}

std::string with_group(const std::string& text, const std::string& line) {
  if (lists_group(text, line.substr(0, line.find(':')))) return text;
  return text.empty() || text.ends_with('\n') ? text + line + '\n' : text + '\n' + line;
}

std::string without_group(const std::string& text, const std::string& line) {
  Strings rows = split(text, '\n');
  std::erase(rows, line);
  return join(rows, "\n");
}

std::string with_member(const std::string& text, const std::string& group, const std::string& user) {
  return edit_members(text, group, [&](Strings& members) { add_once(members, user); });
}

std::string without_member(const std::string& text, const std::string& group, const std::string& user) {
  return edit_members(text, group, [&](Strings& members) { std::erase(members, user); });
}

std::optional<uint32_t> find_gid(const std::string& group) {
  const struct group* entry = ::getgrnam(group.c_str());
  return entry == nullptr ? std::nullopt : std::optional(entry->gr_gid);
}

std::optional<uint32_t> unused_system_gid() {
  constexpr uint32_t kLowest = 101;
  constexpr uint32_t kHighest = 999;
  for (uint32_t gid = kHighest; gid >= kLowest; --gid) {
    if (::getgrgid(gid) == nullptr) return gid;
  }
  return std::nullopt;
}

}  // namespace gpuready
