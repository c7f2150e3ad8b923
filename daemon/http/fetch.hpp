#pragma once

#include "base/result.hpp"
#include "daemon/http/message.hpp"

namespace gpuready {

// ECONNREFUSED if nothing listens, and ECONNRESET if the exchange broke off.
// A fetch has no total deadline of its own: call it through call_http, which runs it in a child.
Result<HttpResponse> fetch(const HttpCall& call);

}  // namespace gpuready
