#pragma once

#include "daemon/examination.hpp"
#include "daemon/http/message.hpp"

namespace gpuready {

// What a handler may look at. None of it is a GPU.
struct RouteContext {
  const Examination& examination;
  const Policy& policy;
  bool alive = true;
  Instant now;
  std::string held_back;  // The cause for which the brake keeps this Kubernetes node in service.
  std::function<uint64_t(const Strings& gpus)> request_kernel;
};

HttpResponse route(const HttpRequest& request, const RouteContext& context);

}  // namespace gpuready
