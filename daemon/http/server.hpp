#pragma once

#include "daemon/http/connection.hpp"

namespace gpuready {

// A port that is in use is an error.
Result<FileDescriptor> listen_on(const std::string& host, int port);

// All clients on one thread. httplib's own loop gives each connection a thread, so that a few slow clients block
// everyone; here it sees only requests that have arrived whole.
class HttpServer {
 public:
  // `local`, which may be closed, is served without TLS.
  HttpServer(FileDescriptor listener, FileDescriptor local, std::optional<TlsIdentity> tls, HttpHandler handler,
             TokenSource token);

  [[noreturn]] void run();

 private:
  struct Client {
    Connection connection;
    Connection::Wants wants = Connection::Wants::Input;
  };

  void accept_client(int listener);
  void serve_client(int socket);
  void drop_overdue();
  void drop_longest_waiting();

  FileDescriptor listener_;
  FileDescriptor local_;
  FileDescriptor events_;
  std::optional<TlsIdentity> tls_;
  HttpProtocol protocol_;
  std::map<int, Client> clients_;
  Connection::Time next_sweep_;
};

}  // namespace gpuready
