#include "daemon/http/server.hpp"

#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <span>
#include <thread>

#include "base/format.hpp"
#include "base/unix_address.hpp"

namespace gpuready {
namespace {

// Half of the usual limit on descriptors: the probes need theirs whatever the clients do.
constexpr size_t kClientLimit = 512;
constexpr std::chrono::milliseconds kSweepPeriod{500};

void subscribe(int events, int operation, int socket, uint32_t kind) {
  epoll_event event{.events = kind, .data = {.fd = socket}};
  ::epoll_ctl(events, operation, socket, &event);
}

void set_option(int socket, int level, int option, int value) {
  ::setsockopt(socket, level, option, &value, sizeof value);
}

bool is_root_or_own_account(int socket) {
  const std::optional<ucred> peer = peer_of(socket);
  return peer && (peer->uid == 0 || peer->uid == ::geteuid());
}

}  // namespace

Result<FileDescriptor> listen_on(const std::string& host, int port) {
  const addrinfo hints{.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failure = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found); failure != 0) {
    return Error{format("cannot listen on '{}': {}", host, ::gai_strerror(failure))};
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> address(found, ::freeaddrinfo);
  FileDescriptor listener(::socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (listener) {
    // Not SO_REUSEPORT, with which a second service would share the port in silence.
    set_option(listener.get(), SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(listener.get(), IPPROTO_TCP, TCP_NODELAY, 1);
    if (address->ai_family == AF_INET6) set_option(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (::bind(listener.get(), address->ai_addr, address->ai_addrlen) == 0 &&
        ::listen(listener.get(), SOMAXCONN) == 0) {
      return listener;
    }
  }
  const int cause = errno;
  Error error = system_error(format("cannot listen on {} port {}", host, port), cause);
  if (cause == EADDRINUSE) error.message += "; stop what holds it, or choose another with --listen";
  return error;
}

HttpServer::HttpServer(FileDescriptor listener, FileDescriptor local, std::optional<TlsIdentity> tls,
                       HttpHandler handler, TokenSource token)
    : listener_(std::move(listener)),
      local_(std::move(local)),
      events_(::epoll_create1(EPOLL_CLOEXEC)),
      tls_(std::move(tls)),
      protocol_(std::move(handler), std::move(token)) {
  subscribe(events_.get(), EPOLL_CTL_ADD, listener_.get(), EPOLLIN);
  if (local_) subscribe(events_.get(), EPOLL_CTL_ADD, local_.get(), EPOLLIN);
}

void HttpServer::run() {
  std::array<epoll_event, 64> ready{};
  for (;;) {
    const int count = ::epoll_wait(events_.get(), ready.data(), ready.size(),
                                   clients_.empty() ? -1 : static_cast<int>(kSweepPeriod.count()));
    for (const epoll_event& event : std::span(ready).first(std::max(count, 0))) {
      if (event.data.fd == listener_.get() || event.data.fd == local_.get()) {
        accept_client(event.data.fd);
      } else {
        serve_client(event.data.fd);
      }
    }
    drop_overdue();
  }
}

void HttpServer::accept_client(int listener) {
  FileDescriptor socket(::accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  const bool out_of_descriptors = !socket && (errno == EMFILE || errno == ENFILE);
  if (out_of_descriptors && clients_.empty()) std::this_thread::sleep_for(kSweepPeriod);
  if (out_of_descriptors || clients_.size() >= kClientLimit) drop_longest_waiting();
  if (!socket) return;
  const int number = socket.get();
  const bool encrypts = tls_ && listener != local_.get();
  TlsSession session = encrypts ? tls_->accept(number) : TlsSession(nullptr, SSL_free);
  if (encrypts && !session) return;
  subscribe(events_.get(), EPOLL_CTL_ADD, number, EPOLLIN);
  const bool trusted = listener == local_.get() && is_root_or_own_account(number);
  clients_.emplace(number, Client{Connection(std::move(socket), std::move(session), trusted)});
}

void HttpServer::serve_client(int socket) {
  const auto found = clients_.find(socket);
  if (found == clients_.end()) return;
  Client& client = found->second;
  const Connection::Wants wants = client.connection.advance(protocol_);
  if (wants == Connection::Wants::Nothing) {
    clients_.erase(found);
  } else if (std::exchange(client.wants, wants) != wants) {
    subscribe(events_.get(), EPOLL_CTL_MOD, socket, wants == Connection::Wants::Input ? EPOLLIN : EPOLLOUT);
  }
}

void HttpServer::drop_overdue() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_sweep_) return;
  next_sweep_ = now + kSweepPeriod;
  std::erase_if(clients_, [now](const auto& client) { return client.second.connection.deadline() <= now; });
}

// A newcomer is always let in: a full house of slow clients must not keep a health check out.
void HttpServer::drop_longest_waiting() {
  const auto oldest = std::ranges::min_element(
      clients_, {}, [](const auto& client) { return client.second.connection.waiting_since(); });
  if (oldest != clients_.end()) clients_.erase(oldest);
}

}  // namespace gpuready
