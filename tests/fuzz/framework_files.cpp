#include "inspect/listing/listing.hpp"

// Each line is a file's name, and the whole is each file's text.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), std::min<size_t>(size, 4096));
  gpuready::Listing listing;
  for (const std::string& name : gpuready::lines(text)) listing[gpuready::normal_path(name)].text = text;
  static_cast<void>(gpuready::describe_build(listing, "input", gpuready::BuildKind::Folder));
  return 0;
}
