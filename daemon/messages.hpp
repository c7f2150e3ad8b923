#pragma once

// The service's JSON, in one file because it is dear to compile.

#include "daemon/http/message.hpp"
#include "daemon/settings.hpp"
#include "report/service_status.hpp"

namespace gpuready {

struct HistoryHeader {
  int history_format = 0;
  GPUREADY_FIELDS(history_format)
};

// What a route says in place of its answer.
struct RouteNotice {
  std::string error;
  uint64_t asked_at = 0;  // Of a kernel that has not ended yet; 0 if it could not be asked for yet.
  GPUREADY_FIELDS(error, asked_at)
};

// One line, for these two, ServiceSettings, Health, ServiceEvent, HttpCall and HttpResponse.
template <class T>
std::string to_message(const T& value);
template <class T>
Result<T> from_message(std::string_view text);

std::string events_to_json(const std::vector<const ServiceEvent*>& events);

}  // namespace gpuready
