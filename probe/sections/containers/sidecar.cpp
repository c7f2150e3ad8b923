#include "probe/sections/containers/sidecar.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/child.hpp"
#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/unix_address.hpp"
#include "probe/nvidia_driver_watch.hpp"

namespace gpuready {
namespace {

// The image's code can write to the socket's folder, so a link there is not followed.
Result<ucred> find_sidecar(const std::string& socket_path) {
  const FileDescriptor file(::open(socket_path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) return system_error(socket_path, errno);
  if (!S_ISSOCK(status.st_mode)) return system_error(socket_path, ENOTSOCK);
  const auto address = unix_address(format("/proc/self/fd/{}", file.get()));
  const FileDescriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const bool connected = address && ::connect(socket.get(), address->get(), address->length) == 0;
  const std::optional<ucred> sidecar = connected ? peer_of(socket.get()) : std::nullopt;
  if (!sidecar) return system_error(socket_path, errno);
  if (sidecar->pid == 0) return Error{"the sidecar's process cannot be seen from here; set hostPID"};
  if (sidecar->uid == 0) return Error{"the sidecar runs as root; give it a runAsUser"};
  return *sidecar;
}

// In a mount namespace of its own, so that the sidecar is left as it was.
Status make_own_dev(const std::map<std::string, dev_t>& nodes, const ucred& owner) {
  if (::unshare(CLONE_NEWNS) != 0 || ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
      ::mount("tmpfs", "/dev", "tmpfs", MS_NOSUID, "mode=755") != 0 || ::mkdir("/dev/shm", 0700) != 0 ||
      ::chown("/dev/shm", owner.uid, owner.gid) != 0 || ::symlink("/proc/self/fd", "/dev/fd") != 0) {
    return system_error("making /dev", errno);
  }
  for (const auto& [path, numbers] : nodes) {
    if (const Status made = make_directories(parent_path(path)); !made) return made.error();
    if (::mknod(path.c_str(), S_IFCHR | 0600, numbers) != 0 || ::chown(path.c_str(), owner.uid, owner.gid) != 0) {
      return system_error(path, errno);
    }
  }
  return Done{};
}

}  // namespace

Error wait_as_sidecar(const std::string& socket_path) {
  const auto listener = listen_at(socket_path);
  if (!listener) return listener.error();
  std::signal(SIGTERM, [](int) { ::_exit(EXIT_SUCCESS); });
  constexpr int kWatchPeriodMs = 10'000;
  for (const NvidiaDriverWatch driver; !driver.was_replaced();) {
    pollfd caller{listener->get(), POLLIN};
    if (::poll(&caller, 1, kWatchPeriodMs) > 0) ::close(::accept(listener->get(), nullptr, nullptr));
  }
  return {NvidiaDriverWatch::kReasonToEnd};
}

Error visit_sidecar(const std::string& socket_path, const Strings& nodes) {
  const auto sidecar = find_sidecar(socket_path);
  if (!sidecar) return sidecar.error();
  const std::string process = format("/proc/{}", sidecar->pid);
  auto helper = read_link(process + "/exe");
  const auto variables = read_file(process + "/environ");
  if (!helper || !variables) return helper ? variables.error() : helper.error();
  Strings wanted = words("/dev/null /dev/zero /dev/random /dev/urandom");
  append(wanted, nodes);
  std::map<std::string, dev_t> devices;
  for (const std::string& path : wanted) {
    struct stat status{};
    if (::stat(path.c_str(), &status) == 0 && S_ISCHR(status.st_mode)) devices[path] = status.st_rdev;
  }
  const FileDescriptor mounts(::open((process + "/ns/mnt").c_str(), O_RDONLY | O_CLOEXEC));
  if (!mounts || ::setns(mounts.get(), CLONE_NEWNS) != 0) return system_error("entering the sidecar", errno);
  if (const Status made = make_own_dev(devices, *sidecar); !made) return made.error();
  if (!become({sidecar->uid, sidecar->gid}) || ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) {
    return system_error("becoming the sidecar's user", errno);
  }
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  Strings command = {*helper, "visit"};
  Strings entries = environment_entries(parse_environment(*variables));
  ::execve(helper->c_str(), c_strings(command).data(), c_strings(entries).data());
  return system_error(*helper, errno);
}

}  // namespace gpuready
