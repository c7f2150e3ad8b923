#include "base/unix_address.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>

namespace gpuready {

Result<UnixAddress> unix_address(const std::string& path) {
  UnixAddress address;
  if (path.size() >= sizeof address.name.sun_path) return system_error(path, ENAMETOOLONG);
  path.copy(address.name.sun_path, path.size());
  if (path.starts_with('@')) address.name.sun_path[0] = 0;
  address.length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size());
  return address;
}

std::optional<ucred> peer_of(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? std::optional(peer) : std::nullopt;
}

Result<FileDescriptor> listen_at(const std::string& path) {
  const auto address = unix_address(path);
  if (!address) return address.error();
  const auto new_socket = [] {
    return FileDescriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  };
  struct stat status{};
  if (!path.starts_with('@') && ::lstat(path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode) &&
      ::connect(new_socket().get(), address->get(), address->length) != 0 && errno == ECONNREFUSED) {
    ::unlink(path.c_str());
  }
  FileDescriptor listener = new_socket();
  if (listener && ::bind(listener.get(), address->get(), address->length) == 0 &&
      ::listen(listener.get(), SOMAXCONN) == 0) {
    return listener;
  }
  return system_error("cannot listen on " + path, errno);
}

}  // namespace gpuready
