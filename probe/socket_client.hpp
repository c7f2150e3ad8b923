#pragma once

#include <chrono>

#include "base/result.hpp"
#include "base/text.hpp"

namespace gpuready {

struct SocketAnswer {
  int status = 0;
  StringMap headers;  // With names in lower case.
  std::string body;
  std::optional<uint32_t> server_uid;
};

Result<SocketAnswer> parse_http_answer(std::string_view text);

// One GET over a Unix socket. A name that starts with "@" is an abstract one. A server whose uid is not among
// `believed`, if that has any, is not asked: the error is then EPERM.
Result<SocketAnswer> ask_socket(const std::string& socket_path, const std::string& route,
                                std::chrono::milliseconds timeout, const std::vector<uint32_t>& believed = {});

}  // namespace gpuready
