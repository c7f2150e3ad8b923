#include <sys/mman.h>
#include <unistd.h>

#include "base/files.hpp"
#include "inspect/helper/image.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const gpuready::FileDescriptor file(::memfd_create("input", 0));
  static_cast<void>(gpuready::write_all(file.get(), {reinterpret_cast<const char*>(data), size}));
  ::lseek(file.get(), 0, SEEK_SET);
  const auto content = gpuready::read_archive(file.get(), "input");
  if (!content) return 0;
  static_cast<void>(gpuready::describe_build(content->files, "input", gpuready::BuildKind::Archive));
  static_cast<void>(gpuready::describe_image(*content, "input"));
  return 0;
}
