#include "inspect/helper/spool.hpp"

#include <unistd.h>

#include "base/environment.hpp"
#include "base/format.hpp"

namespace gpuready {
namespace {

constexpr size_t kSpoolInMemory = size_t{16} << 20;

// /var/tmp comes before /tmp, which is often memory.
FileDescriptor nameless_file() {
  for (const std::string& folder : Strings{variable("TMPDIR").value_or(""), "/var/tmp", "/tmp"}) {
    std::string path = folder + "/gpuready-XXXXXX";
    FileDescriptor file(folder.empty() ? -1 : ::mkstemp(path.data()));
    if (file && ::unlink(path.c_str()) == 0) return file;
  }
  return FileDescriptor();
}

}  // namespace

Status Spool::append(std::string_view piece) {
  size_ += piece.size();
  if (size_ <= kSpoolInMemory) {
    memory_ += piece;
    return Done{};
  }
  if (!file_) file_ = nameless_file();
  Status written = file_ ? write_all(file_.get(), std::exchange(memory_, {})) : system_error("mkstemp", errno);
  if (written) written = write_all(file_.get(), piece);
  if (written) return Done{};
  return Error{format("a large member needs room in TMPDIR while it is read: {}", written.error().message)};
}

Bytes Spool::bytes() const { return file_ ? Bytes::of_file(file_.get(), size_) : Bytes::of_memory(memory_); }

}  // namespace gpuready
