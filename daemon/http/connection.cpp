#include "daemon/http/connection.hpp"

#include <openssl/err.h>
#include <sys/socket.h>

namespace gpuready {
namespace {

// For the whole of a request, handshake included, and again for the whole of its answer.
constexpr int kTransferSeconds = 5;
constexpr int kKeepAliveSeconds = 20;
constexpr int kLingerSeconds = 1;
// One TLS record, so that OpenSSL never holds back bytes that epoll cannot see.
constexpr size_t kReadSize = 16384;
constexpr std::string_view kHeadTooLarge =
    "HTTP/1.1 431 Request Header Fields Too Large\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";

// The length up to and with the empty line, or npos.
size_t head_length(std::string_view input) {
  for (size_t at = input.find('\n'); at != std::string_view::npos; at = input.find('\n', at + 1)) {
    if (input.substr(at + 1).starts_with("\r\n")) return at + 3;
    if (input.substr(at + 1).starts_with('\n')) return at + 2;
  }
  return std::string_view::npos;
}

}  // namespace

Connection::Connection(FileDescriptor socket, TlsSession tls, bool trusted)
    : socket_(std::move(socket)), tls_(std::move(tls)), trusted_(trusted) {
  allow(kTransferSeconds);
}

void Connection::allow(int seconds) {
  waiting_since_ = std::chrono::steady_clock::now();
  deadline_ = waiting_since_ + std::chrono::seconds(seconds);
}

Connection::Wants Connection::advance(HttpProtocol& protocol) {
  if (lingering_) return linger();
  if (output_.empty() && !take_request(protocol)) {
    if (std::exchange(idle_, false)) allow(kTransferSeconds);
    if (const auto wait = receive()) return *wait;
    if (!take_request(protocol)) return Wants::Input;
  }
  if (const auto wait = flush()) return *wait;
  if (closing_) return start_lingering();
  idle_ = input_.empty();
  allow(idle_ ? kKeepAliveSeconds : kTransferSeconds);
  // A request that is already here needs only room for its answer.
  return idle_ ? Wants::Input : Wants::Output;
}

bool Connection::take_request(HttpProtocol& protocol) {
  const size_t length = head_length(input_);
  if (std::min(length, input_.size()) > kRequestHeadLimit) {
    output_ = kHeadTooLarge;
    closing_ = true;
  } else if (length == std::string::npos) {
    return false;
  } else {
    HttpProtocol::Reply reply = protocol.answer(std::string_view(input_).substr(0, length), trusted_);
    input_.erase(0, length);
    output_ = std::move(reply.bytes);
    closing_ = reply.close;
  }
  allow(kTransferSeconds);
  return true;
}

std::optional<Connection::Wants> Connection::receive() {
  char buffer[kReadSize];
  if (tls_) ERR_clear_error();
  const ssize_t count =
      tls_ ? SSL_read(tls_.get(), buffer, sizeof buffer) : ::recv(socket_.get(), buffer, sizeof buffer, 0);
  if (count <= 0) return after_failure(count, Wants::Input);
  input_.append(buffer, static_cast<size_t>(count));
  return std::nullopt;
}

std::optional<Connection::Wants> Connection::flush() {
  while (sent_ < output_.size()) {
    const std::string_view rest = std::string_view(output_).substr(sent_);
    if (tls_) ERR_clear_error();
    const ssize_t count = tls_ ? SSL_write(tls_.get(), rest.data(), static_cast<int>(rest.size()))
                               : ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count <= 0) return after_failure(count, Wants::Output);
    sent_ += static_cast<size_t>(count);
  }
  std::string().swap(output_);
  sent_ = 0;
  return std::nullopt;
}

Connection::Wants Connection::after_failure(ssize_t result, Wants direction) const {
  if (!tls_) return result < 0 && (errno == EAGAIN || errno == EINTR) ? direction : Wants::Nothing;
  const int cause = SSL_get_error(tls_.get(), static_cast<int>(result));
  if (cause == SSL_ERROR_WANT_READ) return Wants::Input;
  return cause == SSL_ERROR_WANT_WRITE ? Wants::Output : Wants::Nothing;
}

// Closing with input unread sends a reset, which can cost the client the answer that says what it did wrong.
Connection::Wants Connection::start_lingering() {
  if (tls_) SSL_shutdown(tls_.get());
  ::shutdown(socket_.get(), SHUT_WR);
  lingering_ = true;
  allow(kLingerSeconds);
  return Wants::Input;
}

Connection::Wants Connection::linger() const {
  char discarded[kReadSize];
  const ssize_t count = ::recv(socket_.get(), discarded, sizeof discarded, 0);
  return count > 0 || (count < 0 && errno == EAGAIN) ? Wants::Input : Wants::Nothing;
}

}  // namespace gpuready
