#include "repair/safety.hpp"

#include <sys/stat.h>

#include "base/child.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "formats/statements.hpp"
#include "queries/permissions.hpp"
#include "repair/line_edits.hpp"

namespace gpuready {
namespace {

bool shell_accepts(const char* shell, const std::string& script) {
  return run_child({.argv = {shell, "-n"}, .input = script}).succeeded();
}

bool is_named_in_sudoers(const std::string& group, uint32_t gid) {
  Strings files = glob_paths("/etc/sudoers.d/*");
  files.emplace_back("/etc/sudoers");
  return std::ranges::any_of(files, [&](const std::string& file) {
    return std::ranges::any_of(lines(read_regular_file(file).value_or("")), [&](const std::string& line) {
      const Strings said = words(replace_all(line, ",", " "));
      return !trim(line).starts_with('#') && (has(said, '%' + group) || has(said, format("%#{}", gid)));
    });
  });
}

}  // namespace

Status require_rest_unchanged(const DisableLine& repair, const std::string& text) {
  const Syntax syntax = syntax_of(repair.path);
  std::vector<Statement> expected = statements_of(syntax, text);
  const size_t taken = std::erase_if(expected, [&](const Statement& statement) {
    return statement.line == repair.line && statement.written == repair.statement && statement.standalone;
  });
  const std::string edited = with_statement_disabled(text, repair.line, repair.statement).value_or(text);
  const auto breaks = [&](const char* shell) { return shell_accepts(shell, text) && !shell_accepts(shell, edited); };
  if (taken == 1 && statements_of(syntax, edited) == expected &&
      (syntax != Syntax::Shell || !(breaks("sh") || breaks("bash")))) {
    return Done{};
  }
  return Error{format("line {} of {} cannot be taken out by itself", repair.line, repair.path)};
}

Status require_only_gpu_rights(const std::string& group, uint32_t gid) {
  const auto refuse = [&](const std::string& why) {
    return Error{format("the group {} grants more than the GPU: {}", group, why)};
  };
  if (gid == 0) return refuse("it is root's");
  for (const std::string& line : lines(read_regular_file("/etc/group").value_or(""))) {
    const Strings fields = split(line, ':');
    if (fields.size() > 2 && parse_unsigned(fields[2]) == gid && !is_gpu_group(fields[0])) {
      return refuse(format("its gid is that of {}", fields[0]));
    }
  }
  for (const std::string& path : glob_paths("/dev/*")) {
    struct stat node{};
    if (::stat(path.c_str(), &node) == 0 && S_ISBLK(node.st_mode) && node.st_gid == gid)
      return refuse("it owns " + path);
  }
  return is_named_in_sudoers(group, gid) ? refuse("sudo has a rule for it") : Status(Done{});
}

Status require_nothing_shadowed(const std::string& folder) {
  static const Strings kOfGpus = words("amd hsa hip roc miopen rccl migraphx opencl cuda nv ze_ igd vulkan mali");
  for (const std::string& name : list_directory(folder).value_or({})) {
    const auto is_in_name = [&](const std::string& word) { return contains(lower(name), word); };
    if (!contains(name, ".so.") || std::ranges::any_of(kOfGpus, is_in_name)) continue;
    for (const char* system : {"/usr/lib/*-linux-gnu", "/usr/lib64", "/usr/lib"}) {
      for (const std::string& other : glob_paths(format("{}/{}", system, glob_escape(name)))) {
        if (real_path(other) == real_path(format("{}/{}", folder, name))) continue;
        return Error{format("every program would get {}/{} in place of {}", folder, name, other)};
      }
    }
  }
  return Done{};
}

}  // namespace gpuready
