#pragma once

#include <chrono>

#include "base/files.hpp"
#include "daemon/http/protocol.hpp"
#include "daemon/http/tls.hpp"

namespace gpuready {

// One client, on a socket that never blocks.
class Connection {
 public:
  using Time = std::chrono::steady_clock::time_point;
  enum class Wants : uint8_t { Input, Output, Nothing };

  Connection(FileDescriptor socket, TlsSession tls, bool trusted);

  // Does what can be done now, but answers one request at most, so that no client keeps the others waiting.
  Wants advance(HttpProtocol& protocol);

  [[nodiscard]] Time waiting_since() const { return waiting_since_; }
  [[nodiscard]] Time deadline() const { return deadline_; }

 private:
  // A transfer returns what to wait for, or nothing if it got through.
  std::optional<Wants> receive();
  std::optional<Wants> flush();
  [[nodiscard]] Wants after_failure(ssize_t result, Wants direction) const;
  void allow(int seconds);
  bool take_request(HttpProtocol& protocol);
  Wants start_lingering();
  [[nodiscard]] Wants linger() const;

  FileDescriptor socket_;
  TlsSession tls_;
  bool trusted_;
  std::string input_;
  std::string output_;
  size_t sent_ = 0;
  Time waiting_since_;
  Time deadline_;
  bool idle_ = false;
  bool closing_ = false;
  bool lingering_ = false;
};

}  // namespace gpuready
