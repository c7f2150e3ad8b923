#include "daemon/messages.hpp"

#include "model/json_codec.hpp"

namespace gpuready {

template <class T>
std::string to_message(const T& value) {
  return dump_json(encode(value)) + '\n';
}

template <class T>
Result<T> from_message(std::string_view text) {
  return decode_text<T>(text);
}

template std::string to_message(const ServiceSettings&);
template std::string to_message(const Health&);
template std::string to_message(const ServiceEvent&);
template std::string to_message(const HistoryHeader&);
template std::string to_message(const RouteNotice&);
template std::string to_message(const HttpCall&);
template std::string to_message(const HttpResponse&);
template Result<ServiceSettings> from_message(std::string_view);
template Result<Health> from_message(std::string_view);
template Result<ServiceEvent> from_message(std::string_view);
template Result<HistoryHeader> from_message(std::string_view);
template Result<RouteNotice> from_message(std::string_view);
template Result<HttpCall> from_message(std::string_view);
template Result<HttpResponse> from_message(std::string_view);

// An event at a time: the tree of a full history would take megabytes.
std::string events_to_json(const std::vector<const ServiceEvent*>& events) {
  std::string text = R"({"schema": 1, "events": [)";
  for (const ServiceEvent* event : events) {
    text += (event == events.front() ? "" : ", ") + dump_json(encode(*event), 1);
  }
  return text += "]}\n";
}

}  // namespace gpuready
