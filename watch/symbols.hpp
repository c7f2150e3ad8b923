#pragma once

#include "base/text.hpp"

namespace gpuready {

struct CodePlace {
  std::string module;
  uint64_t address = 0;  // As the module's file counts.
};

// As a person writes it, and cut short if it is very long. Other names come back as they are.
std::string demangled(const std::string& symbol);

// A line for each frame, with the function where the file names it, and the source line where addr2line can tell.
// Of the frames inside the traced call only the innermost are given. Nameless frames in one library count as one.
Strings describe_frames(const std::vector<CodePlace>& frames);

// Where a live process's return address lies.
std::optional<CodePlace> place_in_process(int process, uint64_t address);

}  // namespace gpuready
