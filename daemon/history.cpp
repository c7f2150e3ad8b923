#include "daemon/history.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "base/format.hpp"
#include "daemon/log.hpp"
#include "daemon/messages.hpp"
#include "rules/health/evidence.hpp"

namespace gpuready {
namespace {

constexpr int kHistoryFormat = 1;
constexpr int kEventsOfEachKind = 50;
constexpr size_t kEventLimit = 900;
constexpr size_t kSpareLines = 200;
constexpr size_t kHistoryFileLimit = size_t{16} << 20;

// A storm of one application's page faults must not push these out.
bool tells_of_a_fault(const ServiceEvent& event) {
  return event.kind == ServiceEventKind::Raised || event.kind == ServiceEventKind::Resolved ||
         event.kind == ServiceEventKind::GpuRemoved;
}

std::string as_lines(std::span<const ServiceEvent> events) {
  std::string text;
  for (const ServiceEvent& event : events) text += to_message(event);
  return text;
}

Status append_to_file(const std::string& path, const std::string& text) {
  const FileDescriptor file(::open(path.c_str(), O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC));
  if (!file) return system_error(path, errno);
  if (const Status written = write_all(file.get(), text); !written) return written.error();
  return ::fdatasync(file.get()) == 0 ? Status(Done{}) : system_error(path, errno);
}

}  // namespace

void drop_old_events(ServiceEvents& events) {
  std::map<std::pair<std::string, bool>, int> kept;
  std::ranges::reverse(events);
  std::erase_if(events, [&](const ServiceEvent& event) {
    const Strings& cards = event.uuids.empty() ? event.gpus : event.uuids;
    bool wanted = false;
    for (const std::string& card : cards.empty() ? Strings{""} : cards) {
      wanted = ++kept[{card_of_id(card), tells_of_a_fault(event)}] <= kEventsOfEachKind || wanted;
    }
    return !wanted;
  });
  std::ranges::reverse(events);
  for (const bool faults_too : {false, true}) {
    auto excess = std::ssize(events) - ptrdiff_t{kEventLimit};
    std::erase_if(events,
                  [&](const ServiceEvent& event) { return (faults_too || !tells_of_a_fault(event)) && excess-- > 0; });
  }
}

History::History(const std::string& folder) : path_(folder.empty() ? "" : folder + "/history.jsonl") {
  if (!path_.empty()) load();
}

void History::load() {
  const auto text = read_regular_file(path_, kHistoryFileLimit);
  if (!text && text.error().absent()) return;
  const std::string_view all = text ? std::string_view(*text) : "";
  const auto header = from_message<HistoryHeader>(all.substr(0, all.find('\n')));
  if (!text || (header && header->history_format > kHistoryFormat)) {
    log_line(format("new events will not outlast a restart: {}",
                    text ? path_ + " is from a newer gpuready" : text.error().message));
    path_.clear();
    return;
  }
  ServiceEvents events;
  for (size_t at = 0; at < all.size();) {
    const size_t end = std::min(all.find('\n', at), all.size());
    auto event = from_message<ServiceEvent>(all.substr(at, end - at));
    if (event && event->number > 0) events.push_back(std::move(*event));
    at = end + 1;
  }
  drop_old_events(events);
  events_ = std::make_shared<ServiceEvents>(std::move(events));
}

void History::add(ServiceEvents news) {
  if (news.empty()) return;
  uint64_t number = events_->empty() ? 0 : events_->back().number;
  for (ServiceEvent& event : news) {
    event.number = ++number;
    // The kernel's log has its own records already.
    if (event.kind == ServiceEventKind::KernelLog || event.kind == ServiceEventKind::Started) continue;
    log_line(format("{}{}{}: {}{}", name_of(event.kind), event.id.empty() ? "" : ' ' + event.id,
                    event.gpus.empty() ? "" : " on " + listed(event.gpus), event.text,
                    event.jobs.empty() ? "" : format(" Held by {}.", listed(event.jobs))));
  }
  ServiceEvents events;
  events.reserve(events_->size() + news.size());
  append(events, *events_);
  append(events, news);
  drop_old_events(events);
  events_ = std::make_shared<ServiceEvents>(std::move(events));
  if (!path_.empty()) store(news);
}

void History::store(std::span<const ServiceEvent> news) {
  if (lines_ && *lines_ < events_->size() + kSpareLines && append_to_file(path_, as_lines(news))) {
    *lines_ += news.size();
    return;
  }
  // Its route may need a token, so it is not for every user.
  const Status saved = replace_file(path_, to_message(HistoryHeader{kHistoryFormat}) + as_lines(*events_), 0640);
  lines_ = saved ? std::optional(events_->size()) : std::nullopt;
  if (std::exchange(trouble_, saved.error().message) != saved.error().message && !saved) {
    log_line("new events will not outlast a restart: " + trouble_);
  }
}

}  // namespace gpuready
