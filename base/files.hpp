#pragma once

#include <sys/types.h>

#include "base/result.hpp"
#include "base/text.hpp"

namespace gpuready {

class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept;
  ~FileDescriptor();

  explicit operator bool() const { return descriptor_ >= 0; }
  [[nodiscard]] int get() const { return descriptor_; }

 private:
  int descriptor_;
};

inline constexpr size_t kDefaultFileLimit = size_t{4} << 20;

// The readers refuse more than `limit` bytes with EFBIG.
Result<std::string> read_all(int descriptor, const std::string& name, size_t limit = kDefaultFileLimit);
// Also takes pipes, and so may block: for sysfs, and for paths that the user gave.
Result<std::string> read_file(const std::string& path, size_t limit = kDefaultFileLimit);
// Refuses pipes and devices: for files found by searching folders.
Result<std::string> read_regular_file(const std::string& path, size_t limit = kDefaultFileLimit);
// A sysfs or procfs value, trimmed.
Result<std::string> read_attribute(const std::string& path);
// A decimal or 0x attribute; nothing if it is absent, unreadable or no number.
std::optional<int64_t> read_number(const std::string& path);

// Names, in natural order.
Result<Strings> list_directory(const std::string& path);
// Paths that match a shell pattern (*, ? and [...]), in natural order.
Strings glob_paths(const std::string& pattern);
// Makes a path match only itself in a pattern.
std::string glob_escape(std::string_view path);
Result<std::string> read_link(const std::string& path);
// With links resolved; "" if it does not exist.
std::string real_path(const std::string& path);
bool exists(const std::string& path);
// Whether the calling thread gets EACCES for these rights: R_OK, W_OK, X_OK. A path that is absent is not refused.
bool is_refused(const std::string& path, int rights);
bool is_directory(const std::string& path);
std::string base_name(std::string_view path);
std::string parent_path(std::string_view path);
// Whether it is that folder or below it, by the names alone. The folder has no slash at its end.
bool lies_in(const std::string& path, const std::string& folder);

Status write_all(int descriptor, std::string_view bytes);
Status make_directories(const std::string& path, mode_t mode = 0755);
// A kill at any point leaves the old file or the new one. An existing file keeps its owner, mode and label.
Status replace_file(const std::string& path, std::string_view content, mode_t mode_if_new = 0644);

// A private folder, removed with all in it.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  // Empty if no folder could be made.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace gpuready
