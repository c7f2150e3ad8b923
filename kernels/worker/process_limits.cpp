#include "kernels/worker/process_limits.hpp"

#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "model/smoke.hpp"

namespace gpuready {
namespace {

// As LLVM chooses it, inside ROCm's compiler.
std::string temporary_folder() {
  for (const char* name : {"TMPDIR", "TMP", "TEMP", "TEMPDIR"}) {
    if (const std::string folder = variable(name).value_or(""); !folder.empty()) return folder;
  }
  return "/tmp";
}

// An errno, or 0.
int why_unwritable(const std::string& folder) {
  constexpr uint64_t kRoomToCompile = 4 << 20;
  struct statvfs space{};
  if (::access(folder.c_str(), W_OK | X_OK) != 0 || ::statvfs(folder.c_str(), &space) != 0) return errno;
  // A file system with no size limit says that it has no blocks.
  const uint64_t free = ::geteuid() == 0 ? space.f_bfree : space.f_bavail;
  return space.f_blocks > 0 && free * space.f_frsize < kRoomToCompile ? ENOSPC : 0;
}

// A runtime starts a few threads for each GPU, and some start one for each core.
std::string why_few_threads() {
  constexpr int64_t kAmpleThreads = 256;
  constexpr int64_t kThreadsToSpare = 32;
  if (rlimit limit{}; ::geteuid() != 0 && ::getrlimit(RLIMIT_NPROC, &limit) == 0 && limit.rlim_cur < kAmpleThreads) {
    return format("`ulimit -u` allows {} processes and threads", limit.rlim_cur);
  }
  for (const std::string& line : lines(read_file("/proc/self/cgroup").value_or(""))) {
    if (!line.starts_with("0::/")) continue;
    for (std::string group = "/sys/fs/cgroup" + line.substr(3); group != "/sys/fs"; group = parent_path(group)) {
      const auto most = read_number(group + "/pids.max");
      const int64_t used = most ? read_number(group + "/pids.current").value_or(0) : 0;
      if (most && *most - used < kThreadsToSpare) return format("the cgroup has {} of its {} tasks", used, *most);
    }
  }
  return "";
}

// "" for a local one.
std::string network_file_system(const std::string& path) {
  static constexpr std::pair<uint32_t, const char*> kByMagic[] = {
      {0x6969, "NFS"},        {0xFF534D42, "CIFS"}, {0xFE534D42, "SMB"},    {0x00C36400, "Ceph"},
      {0x0BD00BD0, "Lustre"}, {0x47504653, "GPFS"}, {0x19830326, "BeeGFS"}, {0x65735546, "FUSE"}};
  struct statfs system{};
  if (::statfs(path.c_str(), &system) != 0) return "";
  for (const auto& [magic, name] : kByMagic) {
    if (magic == static_cast<uint32_t>(system.f_type)) return name;
  }
  return "";
}

}  // namespace

StringMap find_hindrances(const std::string& library) {
  StringMap found;
  if (const std::string why = why_few_threads(); !why.empty()) found[kProcessLimit] = why;
  if (const std::string kind = network_file_system(library); !kind.empty()) {
    found[kFileServer] = format("{} is on {}", library, kind);
  }
  const std::string folder = temporary_folder();
  if (const int error = why_unwritable(folder); error != 0) {
    found[kTemporaryFolder] = format("{} cannot be written: {}", folder, errno_name(error));
  }
  constexpr rlim_t kAmpleAddressSpace = rlim_t{256} << 30;
  if (rlimit limit{}; ::getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < kAmpleAddressSpace) {
    found[kAddressSpace] = format("`ulimit -v` allows {} MiB of address space", limit.rlim_cur >> 20);
  }
  return found;
}

}  // namespace gpuready
