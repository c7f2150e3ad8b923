#pragma once

// Settings files, cut into statements as their own readers cut them. `fix` takes out whole statements or nothing.

#include "base/text.hpp"

namespace gpuready {

enum class Syntax : uint8_t { Udev, Modprobe, Shell };
Syntax syntax_of(std::string_view path);

struct Statement {
  int line = 0;            // The statement's first line, from 1.
  std::string written;     // The lines, each trimmed, with newlines between.
  std::string text;        // As its reader joins them.
  bool standalone = true;  // The rest of the file means the same without it.
  bool operator==(const Statement&) const = default;
};

// Without comments and blank lines. In a shell script that does not parse, none is standalone.
std::vector<Statement> statements_of(Syntax syntax, std::string_view text);

}  // namespace gpuready
