#pragma once

#include "base/files.hpp"
#include "inspect/code/bytes.hpp"

namespace gpuready {

// Holds one member of an archive, since an ELF file's section table is at its end and a stream cannot go back.
// Past 16 MiB it moves from memory to a nameless file in TMPDIR, or else in /var/tmp or /tmp.
class Spool {
 public:
  Status append(std::string_view piece);
  [[nodiscard]] Bytes bytes() const;

 private:
  std::string memory_;
  FileDescriptor file_;
  uint64_t size_ = 0;
};

}  // namespace gpuready
