#include "cli/command.hpp"

#include <unistd.h>

#include "base/files.hpp"
#include "base/format.hpp"

namespace gpuready {
namespace {

std::vector<const CommandEntry*>& command_registry() {
  static std::vector<const CommandEntry*> entries;
  return entries;
}

}  // namespace

CommandEntry::CommandEntry(const char* command_name, const char* one_line, Factory factory)
    : name(command_name), summary(one_line), make(factory) {
  command_registry().push_back(this);
}

std::vector<const CommandEntry*> all_commands() {
  const Strings order =
      words("doctor fix explain smoke args run verify review inspect watch snapshot diff serve check clear");
  std::vector<const CommandEntry*> entries = command_registry();
  std::ranges::stable_sort(entries, {}, [&](const CommandEntry* entry) {
    return std::pair(std::ranges::find(order, entry->name), std::string_view(entry->name));
  });
  return entries;
}

void print(std::string_view text) {
  // A report that was cut short by a full disk must not pass for a whole one.
  if (const Status written = write_all(STDOUT_FILENO, text); !written) ::_exit(refuse(written.error()));
}

void note(std::string_view message) {
  static_cast<void>(write_all(STDERR_FILENO, format("gpuready: {}\n", printable(message))));
}

int refuse(const Error& error) {
  note(error.message);
  return kExitUsage;
}

}  // namespace gpuready
