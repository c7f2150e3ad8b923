// A single GET needs no HTTP library, and those at hand resolve names, which the static helper cannot.

#include "probe/socket_client.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/unix_address.hpp"

namespace gpuready {
namespace {

Result<std::string> read_until_closed(int socket, const std::string& name, std::chrono::milliseconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  std::string received;
  while (received.size() <= kDefaultFileLimit) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    pollfd waiting{socket, POLLIN, 0};
    if (left.count() <= 0 || ::poll(&waiting, 1, static_cast<int>(left.count())) == 0) {
      return system_error(name, ETIMEDOUT);
    }
    char block[16384];
    const ssize_t count = ::read(socket, block, sizeof block);
    if (count == 0) return received;
    if (count < 0 && errno != EINTR && errno != EAGAIN) return system_error(name, errno);
    if (count > 0) received.append(block, count);
  }
  return system_error(name, EFBIG);
}

}  // namespace

Result<SocketAnswer> parse_http_answer(std::string_view text) {
  const size_t gap = text.find("\r\n\r\n");
  const Strings head = lines(text.substr(0, gap));
  const Strings first = head.empty() ? Strings{} : words(head[0]);
  const auto status = first.size() >= 2 && first[0].starts_with("HTTP/") ? parse_integer(first[1]) : std::nullopt;
  if (gap == std::string_view::npos || !status) return Error{"the answer is not HTTP"};
  SocketAnswer answer{.status = static_cast<int>(*status), .body = std::string(text.substr(gap + 4))};
  for (const std::string& line : head) {
    const size_t colon = line.find(':');
    if (colon != std::string::npos) answer.headers[lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }
  return answer;
}

Result<SocketAnswer> ask_socket(const std::string& socket_path, const std::string& route,
                                std::chrono::milliseconds timeout, const std::vector<uint32_t>& believed) {
  const auto address = unix_address(socket_path);
  if (!address) return address.error();
  const FileDescriptor socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!socket || ::connect(socket.get(), address->get(), address->length) != 0) {
    return system_error(socket_path, errno);
  }
  const std::optional<ucred> server = peer_of(socket.get());
  if (!believed.empty() && !(server && has(believed, server->uid))) return system_error(socket_path, EPERM);
  // HTTP/1.0 makes the server close the connection, and send no chunks.
  const std::string request = format("GET {} HTTP/1.0\r\nHost: localhost\r\n\r\n", route);
  if (::send(socket.get(), request.data(), request.size(), MSG_NOSIGNAL) < 0) return system_error(socket_path, errno);
  const auto text = read_until_closed(socket.get(), socket_path, timeout);
  if (!text) return text.error();
  auto answer = parse_http_answer(*text);
  if (!answer) return Error{format("{}: {}", socket_path, answer.error().message)};
  if (server) answer->server_uid = server->uid;
  return answer;
}

}  // namespace gpuready
