#include "probe/sections/health/log_reader.hpp"

// Whatever the log holds, the events are bounded.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const std::vector<gpuready::Gpu> kGpus = {
      {.id = "0000:03:00.0", .pci = "0000:03:00.0", .vendor = gpuready::Vendor::Amd},
      {.id = "fb000000.gpu", .vendor = gpuready::Vendor::Arm}};
  gpuready::LogReader reader(kGpus);
  reader.feed({reinterpret_cast<const char*>(data), size});
  if (reader.finish().events.size() > gpuready::kKeptLineLimit) __builtin_trap();
  return 0;
}
