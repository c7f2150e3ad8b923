#pragma once

#include "probe/sections/health/log_lines.hpp"

namespace gpuready {

inline constexpr size_t kKeptLineLimit = 128;
inline constexpr size_t kLogLineLimit = 8192;

// Keeps the GPU drivers' lines of the kernel's log: of /dev/kmsg's records, or of what dmesg and journalctl print.
// Memory is bounded. The rest of a long line is dropped, and so are the oldest of the lines that matter least.
class LogReader {
 public:
  explicit LogReader(const std::vector<Gpu>& gpus) : gpus_(&gpus) {}

  // The text may be cut anywhere.
  void feed(std::string_view text);
  KernelLog finish();

 private:
  // The order in which lines are dropped.
  enum class Weight : uint8_t { Unknown, Minor, Fault };
  struct Kept {
    LogLine line;
    std::string identity;  // Repeats have the same.
    Weight weight;
  };

  void take_line(std::string_view line);
  void keep(LogLine line, const std::optional<LogMeaning>& meaning);

  const std::vector<Gpu>* gpus_;
  std::string partial_;
  std::vector<Kept> kept_;
  std::optional<uint64_t> last_sequence_;
};

}  // namespace gpuready
