#include "daemon/http/protocol.hpp"

#include <httplib.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>

namespace gpuready {
namespace {

// The interface's pure functions differ between httplib's releases, so none is marked as an override.
// NOLINTBEGIN(modernize-use-override,readability-convert-member-functions-to-static)
class MemoryStream final : public httplib::Stream {
 public:
  explicit MemoryStream(std::string_view input) : input_(input) {}

  ssize_t read(char* to, size_t size) {
    const size_t count = input_.copy(to, size);
    input_.remove_prefix(count);
    return static_cast<ssize_t>(count);
  }
  ssize_t write(const char* from, size_t size) {
    output.append(from, size);
    return static_cast<ssize_t>(size);
  }
  [[nodiscard]] bool is_readable() const { return true; }
  [[nodiscard]] bool is_writable() const { return true; }
  [[nodiscard]] bool wait_readable() const { return true; }
  [[nodiscard]] bool wait_writable() const { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const {}
  // httplib 0.11 answers 500 for a number that select() could not take.
  [[nodiscard]] socket_t socket() const { return 0; }
  [[nodiscard]] time_t duration() const { return 0; }

  std::string output;

 private:
  std::string_view input_;
};
// NOLINTEND(modernize-use-override,readability-convert-member-functions-to-static)

// Browsers cannot send a bearer token, so the token also serves as the password of any user.
std::string offered_token(const std::string& authorization) {
  const Strings parts = words(authorization);
  if (parts.size() != 2) return "";
  if (lower(parts[0]) == "bearer") return parts[1];
  if (lower(parts[0]) != "basic") return "";
  std::string decoded(parts[1].size(), '\0');
  const int size =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(decoded.data()),
                      reinterpret_cast<const unsigned char*>(parts[1].data()), static_cast<int>(parts[1].size()));
  const size_t colon = decoded.find(':');
  return size < 0 || colon == std::string::npos ? "" : trim(decoded.substr(colon + 1));
}

// Ranges and compression would let a short request buy a lot of work.
void drop_costly_wishes(httplib::Request& request) {
  request.ranges.clear();
  request.headers.erase("Accept-Encoding");
  request.headers.erase("Expect");
}

// httplib refuses a line of 8 KiB, which a proxy's cookies can pass. No header that is read here is that long.
std::string with_short_headers(std::string_view head) {
  constexpr size_t kLongestLine = 8000;
  Strings rows = split(head, '\n');
  for (size_t index = 1; index < rows.size(); ++index) {
    if (rows[index].size() > kLongestLine) rows[index].replace(kLongestLine, std::string::npos, "\r");
  }
  return join(rows, "\n");
}

bool announces_body(const httplib::Request& request) {
  const std::string length = request.get_header_value("Content-Length");
  return request.has_header("Transfer-Encoding") || (!length.empty() && length != "0") ||
         request.headers.count("Content-Length") > 1;
}

template <class Base>
class Exposed : public Base {
 protected:
  // Later releases take the two addresses as well.
  bool process(httplib::Stream& stream, bool& closed) {
    if constexpr (requires { this->process_request(stream, false, closed, nullptr); }) {
      return this->process_request(stream, false, closed, drop_costly_wishes);
    } else {
      return this->process_request(stream, "", 0, "", 0, false, closed, drop_costly_wishes);
    }
  }
};

}  // namespace

class HttpProtocol::Server : Exposed<httplib::Server> {
 public:
  Server(HttpHandler handler, TokenSource token) : handler_(std::move(handler)), token_(std::move(token)) {
    set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      route(request, response);
      return HandlerResponse::Handled;
    });
    set_post_routing_handler([this](const httplib::Request&, httplib::Response& response) { finish(response); });
  }

  Reply answer(std::string_view head, bool trusted) {
    trusted_ = trusted;
    const std::string request = with_short_headers(head);
    MemoryStream stream(request);
    bool closed = false;
    keep_open_ = false;
    const bool answered = process(stream, closed);
    return {std::move(stream.output), closed || !answered || !keep_open_};
  }

 private:
  void route(const httplib::Request& request, httplib::Response& response) {
    HttpResponse answer;
    if (request.method != "GET" && request.method != "HEAD") {
      answer = {405, "text/plain", "Every route is read-only: use GET.\n"};
      response.set_header("Allow", "GET, HEAD");
    } else if (announces_body(request)) {
      answer = {413, "text/plain", "No route takes a body.\n"};
    } else {
      answer = handler_({request.path, request.params, authorized(request), trusted_});
      const std::string wish = lower(request.get_header_value("Connection"));
      keep_open_ = request.version == "HTTP/1.1" && wish != "close";
    }
    if (answer.status == 401) {
      response.set_header("WWW-Authenticate", R"(Bearer realm="gpuready")");
      response.set_header("WWW-Authenticate", R"(Basic realm="gpuready")");
    }
    if (answer.content_type.starts_with("text/html")) {
      response.set_header("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:");
    }
    response.status = answer.status;
    response.set_content(answer.body, answer.content_type);
  }

  // Whether the connection stays is decided here: httplib would end it after each 503.
  void finish(httplib::Response& response) const {
    response.headers.erase("Keep-Alive");
    response.headers.erase("Connection");
    response.headers.erase("Accept-Ranges");
    if (!keep_open_) response.headers.emplace("Connection", "close");
    response.headers.emplace("Cache-Control", "no-store");
    response.headers.emplace("X-Content-Type-Options", "nosniff");
  }

  [[nodiscard]] bool authorized(const httplib::Request& request) const {
    const std::optional<std::string> token = token_();
    if (!token || token->empty()) return token.has_value();
    const std::string offered = offered_token(request.get_header_value("Authorization"));
    return offered.size() == token->size() && CRYPTO_memcmp(offered.data(), token->data(), token->size()) == 0;
  }

  HttpHandler handler_;
  TokenSource token_;
  bool keep_open_ = false;
  bool trusted_ = false;
};

HttpProtocol::HttpProtocol(HttpHandler handler, TokenSource token)
    : server_(std::make_unique<Server>(std::move(handler), std::move(token))) {}

HttpProtocol::~HttpProtocol() = default;

HttpProtocol::Reply HttpProtocol::answer(std::string_view head, bool trusted) { return server_->answer(head, trusted); }

}  // namespace gpuready
