#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/deadline.hpp"
#include "base/format.hpp"
#include "base/parallel.hpp"
#include "base/version.hpp"
#include "cli/parser.hpp"

namespace gpuready {
namespace {

int print_overall_help() {
  print(
      "gpuready tells you why your GPU does not compute, repairs it, and proves that it works.\n\n"
      "Usage: gpuready [COMMAND] [OPTIONS]\n\n");
  for (const CommandEntry* entry : all_commands()) {
    if (!entry->summary.empty()) print(format("  {:<13}{}\n", entry->name, entry->summary));
  }
  print("\nWith no command, it runs the doctor. `gpuready COMMAND --help` gives a command's options.\n");
  return kExitOk;
}

// Probes and workers have deadlines. This is the one for the files that the command reads itself.
void give_up_on_stuck_files(Command& command) {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(200))) {
    const Strings stuck = overdue_paths(std::max<std::chrono::milliseconds>(time_limit(), std::chrono::seconds(1)));
    if (stuck.empty()) continue;
    command.on_failure();
    ::_exit(refuse({format("{} did not answer in {:g} s; its file system may be down. --timeout sets the limit",
                           stuck.front(), std::chrono::duration<double>(time_limit()).count())}));
  }
}

int dispatch(Strings arguments) {
  if (arguments.size() == 2 && arguments[0] == "help") arguments = {arguments[1], "--help"};
  const std::string first = arguments.empty() ? "--" : arguments[0];
  if (first == "--help" || first == "-h" || first == "help") return print_overall_help();
  if (first == "--version" || first == "version") {
    print(format("gpuready {}\n", product_version()));
    return kExitOk;
  }
  const bool named = !first.starts_with('-');
  if (named) arguments.erase(arguments.begin());
  for (const CommandEntry* entry : all_commands()) {
    if (entry->name != (named ? first : "doctor")) continue;
    const std::shared_ptr<Command> command = entry->make();
    const std::optional<int> early_status = parse_arguments(*entry, command->options(), arguments);
    if (early_status == kExitUsage) command->on_failure();
    if (early_status) return *early_status;
    if (!command->keeps_own_deadlines()) start_detached([command] { give_up_on_stuck_files(*command); });
    return command->run();
  }
  return refuse({format("there is no command '{}'; see `gpuready --help`", first)});
}

}  // namespace
}  // namespace gpuready

int main(int argc, char** argv) {
  std::signal(SIGCHLD, SIG_DFL);  // If the caller ignored it, no child's status could be read.
  try {
    return gpuready::dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    return gpuready::refuse({error.what()});
  }
}
