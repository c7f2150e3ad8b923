#include "rules/error_text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto reading = gpuready::read_error_text({reinterpret_cast<const char*>(data), size});
  if (reading.pages.size() > gpuready::all_pages().size()) __builtin_trap();
  return 0;
}
