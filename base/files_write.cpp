#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "base/deadline.hpp"
#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/format.hpp"

namespace gpuready {
namespace {

// A file without its SELinux label could become unreadable to the services that need it.
void copy_security_attributes(const std::string& from, int to) {
  for (const char* name : {"security.selinux", "system.posix_acl_access"}) {
    char value[4096];
    const ssize_t size = ::getxattr(from.c_str(), name, value, sizeof value);
    if (size > 0) ::fsetxattr(to, name, value, static_cast<size_t>(size), 0);
  }
}

bool fill_replacement(int file, const std::string& path, std::string_view content, mode_t mode) {
  if (struct stat old{}; ::stat(path.c_str(), &old) == 0) {
    mode = old.st_mode & 07777;
    if (::fchown(file, old.st_uid, old.st_gid) != 0 && errno != EPERM) return false;
    copy_security_attributes(path, file);
  }
  return write_all(file, content) && ::fchmod(file, mode) == 0 && ::fsync(file) == 0;
}

}  // namespace

Status write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return system_error("write", errno);
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
  return Done{};
}

Status make_directories(const std::string& path, mode_t mode) {
  if (is_directory(path)) return Done{};
  if (const std::string parent = parent_path(path); parent != path) {
    if (auto made = make_directories(parent); !made) return made;
  }
  if (::mkdir(path.c_str(), mode) != 0) return errno == EEXIST ? Status(Done{}) : system_error(path, errno);
  ::chmod(path.c_str(), mode);  // The caller's umask must not hide a system folder.
  return Done{};
}

Status replace_file(const std::string& path, std::string_view content, mode_t mode_if_new) {
  const FileWait waiting(path);
  const std::string target = exists(path) ? real_path(path) : path;
  // The name is hidden and ends in nothing that a *.d folder's reader would load.
  std::string draft = format("{}/.gpuready-XXXXXX", parent_path(target));
  const FileDescriptor file(::mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return system_error(path, errno);
  if (!fill_replacement(file.get(), target, content, mode_if_new) || ::rename(draft.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    ::unlink(draft.c_str());
    return system_error(path, cause);
  }
  const FileDescriptor folder(::open(parent_path(target).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder) ::fsync(folder.get());
  return Done{};
}

TemporaryDirectory::TemporaryDirectory() {
  for (const std::string& parent : Strings{variable("TMPDIR").value_or("/tmp"), "/tmp", "/dev/shm"}) {
    std::string pattern = parent + "/gpuready-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) continue;
    path_ = pattern;
    return;
  }
}

TemporaryDirectory::~TemporaryDirectory() {
  const auto remove_one = [](const char* path, const struct stat*, int, FTW*) { return std::remove(path); };
  if (!path_.empty()) ::nftw(path_.c_str(), remove_one, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

}  // namespace gpuready
