#pragma once

#include <functional>

#include "model/fields.hpp"

namespace gpuready {

struct HttpRequest {
  std::string path;  // Decoded, and without the query.
  std::multimap<std::string, std::string> query;
  bool authorized = true;  // The request carries the token, or none is set.
  bool trusted = false;    // It is root's or the service's own account's, over the local socket.
};

struct HttpResponse {
  int status = 0;
  std::string content_type;
  std::string body;
  GPUREADY_FIELDS(status, content_type, body)
};

using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

// The token that a request must carry now: "" for none, or nothing if no request is to be let in.
using TokenSource = std::function<std::optional<std::string>()>;

// A request that we make.
struct HttpCall {
  std::string host;
  int port = 0;
  bool tls = false;
  std::string ca_file;  // Empty: any certificate will do, so send no secret.
  std::string method = "GET";
  std::string path;
  StringMap headers;
  std::string body;
  GPUREADY_FIELDS(host, port, tls, ca_file, method, path, headers, body)
};

}  // namespace gpuready
