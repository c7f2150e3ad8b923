#include "probe/core/gpus.hpp"
#include "probe/core/nodes.hpp"
#include "queries/permissions.hpp"

// A KFD node's properties, a uevent file and an ACL.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  gpuready::parse_kfd_properties(bytes);
  gpuready::assignments(bytes);
  const gpuready::Node node{.mode = 0660, .acl = gpuready::parse_acl(bytes)};
  if (gpuready::has(gpuready::groups_with_access(node), 0U)) __builtin_trap();
  return 0;
}
