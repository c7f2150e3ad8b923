#include "daemon/http/grpc_server.hpp"

#include <nghttp2/nghttp2.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <list>
#include <memory>

namespace gpuready {
namespace {

constexpr size_t kGrpcClientLimit = 16;
constexpr uint32_t kCallsAtOnce = 16;

// nghttp2 copies the texts, and never writes to them.
nghttp2_nv header_field(std::string_view name, std::string_view value) {
  const auto bytes = [](std::string_view text) { return reinterpret_cast<uint8_t*>(const_cast<char*>(text.data())); };
  return {bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

// A flag for compression, and the length in four bytes, the highest first.
std::string with_length_prefix(const std::string& message) {
  std::string framed(1, '\0');
  for (const int shift : {24, 16, 8, 0}) framed += static_cast<char>(message.size() >> shift);
  return framed + message;
}

class GrpcClient {
 public:
  GrpcClient(FileDescriptor socket, const std::string& method, const std::function<std::string()>& answer)
      : socket_(std::move(socket)), method_(method), answer_(answer) {
    nghttp2_session_callbacks* callbacks = nullptr;
    if (nghttp2_session_callbacks_new(&callbacks) != 0) return;
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    nghttp2_session* session = nullptr;
    if (nghttp2_session_server_new(&session, callbacks, this) == 0) session_.reset(session);
    nghttp2_session_callbacks_del(callbacks);
    const nghttp2_settings_entry limit{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, kCallsAtOnce};
    if (session_) nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, &limit, 1);
  }

  [[nodiscard]] int socket() const { return socket_.get(); }

  // False when the connection is over. Answers are small, so a client that leaves no room for one is dropped.
  bool advance() {
    std::array<uint8_t, 4096> input{};
    const ssize_t count = ::recv(socket(), input.data(), input.size(), 0);
    if (!session_ || count == 0 || (count < 0 && errno != EAGAIN)) return false;
    if (count > 0 && nghttp2_session_mem_recv(session_.get(), input.data(), count) < 0) return false;
    const uint8_t* output = nullptr;
    for (ssize_t size = 0; (size = nghttp2_session_mem_send(session_.get(), &output)) != 0;) {
      if (size < 0 || ::send(socket(), output, size, MSG_NOSIGNAL) != size) return false;
    }
    return nghttp2_session_want_read(session_.get()) != 0;
  }

 private:
  static int on_header(nghttp2_session* /*session*/, const nghttp2_frame* frame, const uint8_t* name, size_t name_size,
                       const uint8_t* value, size_t value_size, uint8_t /*flags*/, void* self) {
    auto& client = *static_cast<GrpcClient*>(self);
    if (std::string(name, name + name_size) == ":path" && std::string(value, value + value_size) == client.method_) {
      client.unsent_[frame->hd.stream_id] = "";
    }
    return 0;
  }

  static int on_frame(nghttp2_session* session, const nghttp2_frame* frame, void* self) {
    const bool is_request = frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA;
    if (!is_request || (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) == 0) return 0;
    auto& client = *static_cast<GrpcClient*>(self);
    const std::array unimplemented = {header_field(":status", "200"), header_field("content-type", "application/grpc"),
                                      header_field("grpc-status", "12")};
    const auto call = client.unsent_.find(frame->hd.stream_id);
    if (call == client.unsent_.end()) {
      return nghttp2_submit_response(session, frame->hd.stream_id, unimplemented.data(), unimplemented.size(), nullptr);
    }
    call->second = with_length_prefix(client.answer_());
    const nghttp2_data_provider body{.read_callback = on_read};
    return nghttp2_submit_response(session, call->first, unimplemented.data(), unimplemented.size() - 1, &body);
  }

  static ssize_t on_read(nghttp2_session* session, int32_t stream, uint8_t* to, size_t room, uint32_t* flags,
                         nghttp2_data_source* /*source*/, void* self) {
    std::string& unsent = static_cast<GrpcClient*>(self)->unsent_[stream];
    const size_t size = unsent.copy(reinterpret_cast<char*>(to), room);
    if (unsent.erase(0, size).empty()) {
      *flags |= NGHTTP2_DATA_FLAG_EOF | NGHTTP2_DATA_FLAG_NO_END_STREAM;
      const nghttp2_nv ok = header_field("grpc-status", "0");
      nghttp2_submit_trailer(session, stream, &ok, 1);
    }
    return static_cast<ssize_t>(size);
  }

  static int on_close(nghttp2_session* /*session*/, int32_t stream, uint32_t /*error*/, void* self) {
    static_cast<GrpcClient*>(self)->unsent_.erase(stream);
    return 0;
  }

  FileDescriptor socket_;
  const std::string& method_;
  const std::function<std::string()>& answer_;
  std::map<int32_t, std::string> unsent_;  // By stream, for the calls of our method.
  std::unique_ptr<nghttp2_session, decltype(&nghttp2_session_del)> session_{nullptr, nghttp2_session_del};
};

}  // namespace

void serve_grpc(FileDescriptor listener, const std::string& method, const std::function<std::string()>& answer) {
  std::list<GrpcClient> clients;
  for (;;) {
    std::vector<pollfd> sockets{{listener.get(), POLLIN}};
    for (const GrpcClient& client : clients) sockets.push_back({client.socket(), POLLIN});
    ::poll(sockets.data(), sockets.size(), -1);
    size_t next = 1;
    for (auto client = clients.begin(); client != clients.end();) {
      client = sockets[next++].revents == 0 || client->advance() ? std::next(client) : clients.erase(client);
    }
    FileDescriptor socket(::accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!socket) continue;
    if (clients.size() == kGrpcClientLimit) clients.pop_front();
    if (!clients.emplace_back(std::move(socket), method, answer).advance()) clients.pop_back();
  }
}

}  // namespace gpuready
