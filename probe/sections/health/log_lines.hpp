#pragma once

// Which of the kernel's messages are kept, and under which card.

#include "knowledge/log_messages.hpp"
#include "model/gpu.hpp"
#include "model/health.hpp"

namespace gpuready {

struct GpuLogLine {
  LogLine line;
  std::optional<LogMeaning> meaning;  // Only for choosing what to keep. The snapshot gets the line alone.
};

// A GPU driver's message that the table knows, or that may be an error: `is_warning` says that the kernel logged it as
// a warning or worse. The line's place in the log is left for the caller.
std::optional<GpuLogLine> gpu_log_line(std::string_view message, bool is_warning, const std::vector<Gpu>& gpus);

}  // namespace gpuready
