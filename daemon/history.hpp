#pragma once

#include <memory>

#include "report/service_status.hpp"

namespace gpuready {

// Keeps the last 50 faults' events and the last 50 others of each card, and of the machine; and 900 in all.
void drop_old_events(ServiceEvents& events);

// The service's events, in history.jsonl of the state folder: a line with the format's number, and a line for each
// event. New ones are appended, so a kill can spoil only the last line, which is then skipped.
class History {
 public:
  // With no folder, nothing outlasts the process.
  explicit History(const std::string& folder);

  // Numbers, logs and stores them.
  void add(ServiceEvents news);
  [[nodiscard]] std::shared_ptr<const ServiceEvents> events() const { return events_; }

 private:
  void load();
  void store(std::span<const ServiceEvent> news);

  std::string path_;
  std::shared_ptr<const ServiceEvents> events_ = std::make_shared<ServiceEvents>();
  std::optional<size_t> lines_;  // In the file. Nothing if it must be written anew.
  std::string trouble_;          // The last that was logged.
};

}  // namespace gpuready
