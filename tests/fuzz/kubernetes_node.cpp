#include "daemon/kubernetes/marks.hpp"
#include "model/json_codec.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gpuready;
  const Json node = parse_json({reinterpret_cast<const char*>(data), size}).value_or({});
  taint_patch(node, size % 2 == 0);
  condition_patch(node, {.drain = size % 2 == 0}, false, "2026-01-01T00:00:00Z");
  label_of(node, node_label::kFault);
  return 0;
}
