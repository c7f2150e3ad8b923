#include "probe/sections/health/jobs.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static_cast<void>(gpuready::parse_job_cgroup({reinterpret_cast<const char*>(data), size}));
  return 0;
}
