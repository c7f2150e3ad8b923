#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "base/files.hpp"

namespace gpuready {

struct UnixAddress {
  sockaddr_un name{.sun_family = AF_UNIX};
  socklen_t length = 0;  // The length is part of an abstract name, so both ends must count alike.

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&name); }
};

// Of a socket's path, or of the abstract name "@NAME".
Result<UnixAddress> unix_address(const std::string& path);

// Who is at the other end of a connected socket.
std::optional<ucred> peer_of(int socket);

// A socket that never blocks. It takes the place of a file that nobody listens on any more, and of no other.
Result<FileDescriptor> listen_at(const std::string& path);

}  // namespace gpuready
