#include "daemon/slurm_drain.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (const auto& node : gpuready::parse_slurm_nodes({reinterpret_cast<const char*>(data), size})) {
    if (gpuready::one_line(node.reason, 80).size() > 80) __builtin_trap();
  }
  return 0;
}
