#include "daemon/call.hpp"

#include "base/child.hpp"
#include "base/environment.hpp"
#include "base/format.hpp"
#include "daemon/messages.hpp"

namespace gpuready {

std::string url_encoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char letter : text) {
    encoded += std::isalnum(letter) != 0 ? std::string(1, static_cast<char>(letter)) : format("%{:02X}", letter);
  }
  return encoded;
}

Result<HttpResponse> call_http(const HttpCall& call, std::chrono::milliseconds timeout) {
  const auto helper = helper_path(kServiceHelper);
  if (!helper) return helper.error();
  const ChildResult child =
      run_child({.argv = {*helper, kCallArgument}, .input = to_message(call), .timeout = timeout});
  if (child.ending == ChildResult::Ending::TimedOut) return Error{"no answer in time", ETIMEDOUT};
  if (!child.succeeded())
    return Error{child.err.empty() ? "the helper " + child.describe() : trim(child.err), child.code};
  return from_message<HttpResponse>(child.out);
}

}  // namespace gpuready
