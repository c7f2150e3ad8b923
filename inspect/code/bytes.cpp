#include "inspect/code/bytes.hpp"

#include <unistd.h>

#include <cerrno>

#include "base/result.hpp"

namespace gpuready {

Bytes Bytes::of_file(int descriptor, uint64_t size) {
  Bytes bytes;
  bytes.descriptor_ = descriptor;
  bytes.size_ = size;
  return bytes;
}

Bytes Bytes::of_memory(std::string_view memory) {
  Bytes bytes;
  bytes.memory_ = memory.data();
  bytes.size_ = memory.size();
  return bytes;
}

Bytes Bytes::slice(uint64_t offset, uint64_t length) const {
  if (offset > size_ || length > size_ - offset) throw Unreadable("it is cut short, or an offset points past its end");
  Bytes part = *this;
  part.start_ += offset;
  part.size_ = length;
  return part;
}

std::string Bytes::read(uint64_t offset, uint64_t length) const {
  const uint64_t start = slice(offset, length).start_;
  if (memory_ != nullptr) return {memory_ + start, length};
  std::string bytes(length, '\0');
  for (size_t done = 0; done < length;) {
    const ssize_t count = ::pread(descriptor_, bytes.data() + done, length - done, static_cast<off_t>(start + done));
    if (count < 0 && errno != EINTR) throw Unreadable(system_error("read", errno).message);
    if (count == 0) throw Unreadable("it shrank while it was read");
    if (count > 0) done += static_cast<size_t>(count);
  }
  return bytes;
}

std::string Bytes::read_some(uint64_t offset, uint64_t most) const {
  return offset >= size_ ? "" : read(offset, std::min(most, size_ - offset));
}

uint64_t Bytes::skip_zeros(uint64_t offset) const {
  // Padding is mostly absent or short.
  for (uint64_t step = 64; offset < size_; step = std::min<uint64_t>(step * 64, 1 << 20)) {
    const std::string piece = read_some(offset, step);
    const size_t found = piece.find_first_not_of('\0');
    if (found != std::string::npos) return offset + found;
    offset += piece.size();
  }
  return size_;
}

Strings Bytes::find_texts(const Strings& texts) const {
  constexpr uint64_t kPiece = 1 << 20;
  constexpr uint64_t kOverlap = 64;
  Strings found;
  for (uint64_t offset = 0; offset < size_ && found.size() < texts.size(); offset += kPiece) {
    const std::string piece = read_some(offset, kPiece + kOverlap);
    for (const std::string& text : texts) {
      if (::memmem(piece.data(), piece.size(), text.data(), text.size()) != nullptr) add_once(found, text);
    }
  }
  return found;
}

}  // namespace gpuready
