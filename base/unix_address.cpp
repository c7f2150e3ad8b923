#include "base/unix_address.hpp"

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

}  // namespace gpuready
