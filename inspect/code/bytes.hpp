#pragma once

#include <cstring>
#include <functional>
#include <stdexcept>

#include "base/text.hpp"

namespace gpuready {

// Thrown by the parsers of this folder, with the cause. read_gpu_file turns it into an Error.
struct Unreadable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A range of a file or of memory. Only what is asked for is read, and a read past its end throws.
class Bytes {
 public:
  // The descriptor and the memory must outlive the range.
  static Bytes of_file(int descriptor, uint64_t size);
  static Bytes of_memory(std::string_view memory);

  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] Bytes slice(uint64_t offset, uint64_t length) const;
  [[nodiscard]] Bytes from(uint64_t offset) const { return slice(offset, size_ - std::min(offset, size_)); }
  [[nodiscard]] std::string read(uint64_t offset, uint64_t length) const;
  // Fewer bytes where the range ends sooner.
  [[nodiscard]] std::string read_some(uint64_t offset, uint64_t most) const;
  // The offset of the next byte that is not padding, or size().
  [[nodiscard]] uint64_t skip_zeros(uint64_t offset) const;
  // Which of these short texts occur in the range.
  [[nodiscard]] Strings find_texts(const Strings& texts) const;

 private:
  int descriptor_ = -1;
  const char* memory_ = nullptr;
  uint64_t start_ = 0;
  uint64_t size_ = 0;
};

// A little-endian field of a header.
template <class Number>
Number field_at(std::string_view header, size_t offset) {
  if (header.size() < offset + sizeof(Number)) throw Unreadable("a header is cut short");
  Number number{};
  std::memcpy(&number, header.data() + offset, sizeof number);
  return number;
}

}  // namespace gpuready
