#pragma once

#include <memory>

#include "daemon/http/message.hpp"

namespace gpuready {

inline constexpr size_t kRequestHeadLimit = 32768;

// Turns one whole request into one whole response, with cpp-httplib. It touches no socket.
class HttpProtocol {
 public:
  struct Reply {
    std::string bytes;
    bool close = false;
  };

  HttpProtocol(HttpHandler handler, TokenSource token);
  ~HttpProtocol();

  // `head` is the request line and the headers. No route takes a body, so none is ever read.
  Reply answer(std::string_view head, bool trusted = false);

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace gpuready
