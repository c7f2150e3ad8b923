#include "model/state_json.hpp"

#include "queries/state_merge.hpp"

// What was read and merged can be written, and read again.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto state = gpuready::state_from_json({reinterpret_cast<const char*>(data), size}, "first-boot");
  if (!state) return 0;
  gpuready::HealthState merged;
  gpuready::merge_state(*state, merged);
  if (!gpuready::state_from_json(gpuready::state_to_json(merged, "first-boot"), "first-boot")) __builtin_trap();
  return 0;
}
