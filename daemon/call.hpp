#pragma once

#include <chrono>

#include "base/result.hpp"
#include "daemon/http/message.hpp"

namespace gpuready {

inline constexpr const char* kServiceHelper = "gpuready-serve";
// With this argument, the helper makes the one call that it finds on standard input. Its status is an errno.
inline constexpr const char* kCallArgument = "--call";

std::string url_encoded(std::string_view text);

// In a child, which gives it a total deadline and keeps the HTTP libraries out of the caller. ETIMEDOUT if it passes.
Result<HttpResponse> call_http(const HttpCall& call, std::chrono::milliseconds timeout);

}  // namespace gpuready
