#include "queries/selector.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::vector<gpuready::Gpu> gpus{{.id = "0000:03:00.0", .pci = "0000:03:00.0", .uuid = {"GPU-ab"}},
                                        {.id = "mali0", .index = 1, .vendor_node = "/dev/mali0"}};
  const auto chosen = gpuready::select_gpus(gpus, {reinterpret_cast<const char*>(data), size});
  if (chosen && chosen->empty()) __builtin_trap();
  return 0;
}
