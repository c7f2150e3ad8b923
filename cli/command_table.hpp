#pragma once

// The commands that help lists, with their options, for what is generated from them.

#include "cli/command.hpp"

namespace gpuready {

struct ListedCommand {
  std::string name;
  std::string summary;
  Options flags;      // The flags' targets are gone: only names, help and choices may be used.
  Options arguments;  // Positional ones, and "--".
};

std::vector<ListedCommand> listed_commands();

std::string manual_page();
std::string bash_completions();
std::string zsh_completions();
std::string fish_completions();

}  // namespace gpuready
