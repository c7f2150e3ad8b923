#include "watch/processes.hpp"

#include <unistd.h>

#include "base/files.hpp"
#include "base/format.hpp"

namespace gpuready {
namespace {

std::string proc_field(const std::string& path, std::string_view name) {
  for (const std::string& line : lines(read_file(path).value_or(""))) {
    const Strings fields = words(line);
    if (fields.size() > 1 && fields[0] == format("{}:", name)) return fields[1];
  }
  return "";
}

}  // namespace

TaskState task_state(int process, int thread) {
  const std::string text = read_file(format("/proc/{}/task/{}/stat", process, thread)).value_or("");
  const size_t open = text.find('(');
  const size_t close = text.rfind(')');
  const Strings fields = close == std::string::npos ? Strings{} : words(text.substr(close + 1));
  if (fields.size() < 2) return {};
  return {text.substr(open + 1, close - open - 1), fields[0][0],
          static_cast<int>(parse_integer(fields[1]).value_or(0))};
}

std::vector<int> descendants(const std::vector<int>& excluded) {
  std::map<int, std::vector<int>> children;
  for (const std::string& name : list_directory("/proc").value_or({})) {
    const auto id = static_cast<int>(parse_integer(name).value_or(0));
    if (id > 0 && !has(excluded, id)) children[task_state(id, id).parent].push_back(id);
  }
  std::vector<int> found = std::exchange(children[::getpid()], {});
  for (size_t next = 0; next < found.size(); ++next) append(found, std::exchange(children[found[next]], {}));
  return found;
}

bool catches_signal(int process, int signal) {
  const auto caught = parse_unsigned(proc_field(format("/proc/{}/status", process), "SigCgt"), 16);
  return !caught || ((*caught >> (signal - 1)) & 1) != 0;
}

std::optional<uint64_t> memory_figure(const std::string& path, std::string_view name) {
  const auto kibibytes = parse_unsigned(proc_field(path, name));
  return kibibytes ? std::optional(*kibibytes << 10) : std::nullopt;
}

}  // namespace gpuready
