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

std::span<const CommandGroup> command_groups() {
  static constexpr CommandGroup kGroups[] = {
      {.task = "Find the cause, and mend it", .commands = "doctor explain fix setup"},
      {.task = "Test a GPU, a build or a running program", .commands = "smoke inspect watch"},
      {.task = "Use the GPU in a container", .commands = "run args verify review"},
      {.task = "Ask for help, or compare machines", .commands = "snapshot diff"},
      {.task = "Monitor a node", .commands = "serve check clear silence unmark-nodes"},
      {.task = "Other"}};
  return kGroups;
}

std::vector<const CommandEntry*> all_commands() {
  Strings order;
  for (const CommandGroup& group : command_groups()) append(order, words(group.commands));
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
