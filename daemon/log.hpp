#pragma once

#include <unistd.h>

#include "base/files.hpp"

namespace gpuready {

// One line on standard error, made printable.
inline void log_line(std::string_view text) {
  static_cast<void>(write_all(STDERR_FILENO, "gpuready: " + printable(text) + '\n'));
}

}  // namespace gpuready
