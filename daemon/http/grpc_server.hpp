#pragma once

#include <functional>

#include "base/files.hpp"

namespace gpuready {

// Serves one unary gRPC method that ignores its request, in plain HTTP/2. `answer` gives the protobuf message.
[[noreturn]] void serve_grpc(FileDescriptor listener, const std::string& method,
                             const std::function<std::string()>& answer);

}  // namespace gpuready
