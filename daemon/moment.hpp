#pragma once

#include <chrono>
#include <ctime>

#include "base/environment.hpp"

namespace gpuready {

using Instant = std::chrono::steady_clock::time_point;
using Seconds = std::chrono::duration<double>;

// One time on each clock. The policy is handed these, and reads no clock.
struct Moment {
  Instant instant;
  uint64_t since_boot = 0;  // Microseconds. It orders the events of one boot, whatever is done to the date.
  int64_t since_1970 = 0;   // Seconds.

  static Moment now() { return {std::chrono::steady_clock::now(), microseconds_since_boot(), std::time(nullptr)}; }
};

}  // namespace gpuready
