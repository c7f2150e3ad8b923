#pragma once

#include "base/text.hpp"

namespace gpuready {

struct TaskState {
  std::string name;
  char state = 0;  // As in ps; 0 if it is gone.
  int parent = 0;

  [[nodiscard]] bool ended() const { return state == 0 || state == 'Z' || state == 'X'; }
  [[nodiscard]] bool stopped() const { return state == 'T' || state == 't'; }
};
TaskState task_state(int process, int thread);

// All processes below this one, but for those in `excluded` and below them.
std::vector<int> descendants(const std::vector<int>& excluded = {});

// False only if the process is known to have no handler for it.
bool catches_signal(int process, int signal);

// A line such as "MemAvailable: 12 kB" of a /proc file, in bytes.
std::optional<uint64_t> memory_figure(const std::string& path, std::string_view name);

}  // namespace gpuready
