#include "queries/state_carry.hpp"
#include "queries/state_merge.hpp"

// What was read, carried over a reboot and merged can be written, and read again.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto stored = gpuready::state_from_json({reinterpret_cast<const char*>(data), size});
  if (!stored) return 0;
  gpuready::HealthState merged = gpuready::state_for({.gpus = {{.id = "0000:03:00.0", .uuid = {"GPU-1"}}}}, *stored);
  gpuready::merge_state(stored->state, merged);
  if (!gpuready::state_from_json(gpuready::state_to_json(merged, "first-boot"))) __builtin_trap();
  return 0;
}
