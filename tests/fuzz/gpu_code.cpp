#include "inspect/code/gpu_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  static_cast<void>(gpuready::read_gpu_file(gpuready::Bytes::of_memory(bytes), "input", {.texts = true}));
  return 0;
}
