#include "daemon/http/protocol.hpp"
#include "daemon/routes.hpp"

// A request's head, through the token check and the routes.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace gpuready;
  static const Policy kPolicy;
  static const Examination kExamination = [] {
    Examination examination;
    judge_into(examination, {.gpus = {{.id = "0000:03:00.0", .pci = "0000:03:00.0", .driver = "amdgpu"}}}, kPolicy);
    return examination;
  }();
  static HttpProtocol protocol([](const HttpRequest& request) { return route(request, {kExamination, kPolicy}); },
                               [] { return "s3cret"; });
  if (size <= kRequestHeadLimit) protocol.answer({reinterpret_cast<const char*>(data), size});
  return 0;
}
