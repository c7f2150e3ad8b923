#include "repair/group_file.hpp"
#include "repair/journal_format.hpp"

// The journal of `fix`, and the group file that it edits.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  gpuready::without_member(gpuready::with_member(text, "render", "ann"), "render", "ann");
  const auto changes = gpuready::journal_from_json(text);
  if (changes && gpuready::journal_from_json(gpuready::journal_to_json(*changes)).value_or({}) != *changes) {
    __builtin_trap();
  }
  return 0;
}
