#include "watch/build_log.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view log_and_source(reinterpret_cast<const char*>(data), size);
  static_cast<void>(gpuready::annotate_build_log(log_and_source, log_and_source));
  return 0;
}
