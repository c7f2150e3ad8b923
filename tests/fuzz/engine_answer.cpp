#include "docker/archive.hpp"
#include "probe/sections/containers/readers.hpp"
#include "probe/socket_client.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gpuready;
  const std::string text(reinterpret_cast<const char*>(data), size);
  static_cast<void>(parse_http_answer(text));
  static_cast<void>(read_toml_document(text));
  static_cast<void>(first_file_of_tar(text));
  if (first_file_of_tar(tar_of_programs("folder", {{"file", text}})) != text) __builtin_trap();
  return 0;
}
