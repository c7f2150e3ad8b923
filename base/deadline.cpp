#include "base/deadline.hpp"

#include <atomic>
#include <cerrno>
#include <mutex>

namespace gpuready {
namespace {

struct FileWaits {
  std::atomic<int64_t> patience_ms = 30'000;
  std::mutex mutex;
  std::list<FileWait::Record> records;
};

FileWaits& file_waits() {
  static auto* const waits = new FileWaits;  // Never destroyed: threads may still use it at exit.
  return *waits;
}

bool& thread_is_watched() {
  thread_local bool watched = true;
  return watched;
}

}  // namespace

std::chrono::milliseconds time_limit() { return std::chrono::milliseconds(file_waits().patience_ms); }

void set_time_limit(std::chrono::milliseconds limit) { file_waits().patience_ms = limit.count(); }

FileWait::FileWait(const std::string& path) {
  FileWaits& waits = file_waits();
  const std::scoped_lock lock(waits.mutex);
  record_ = waits.records.insert(waits.records.end(), {&path, std::chrono::steady_clock::now(), thread_is_watched()});
}

FileWait::~FileWait() {
  const int error = errno;
  const std::scoped_lock lock(file_waits().mutex);
  file_waits().records.erase(record_);
  errno = error;
}

void leave_thread_unwatched() { thread_is_watched() = false; }

Strings overdue_paths(std::chrono::milliseconds limit) {
  const auto latest_start = std::chrono::steady_clock::now() - limit;
  const std::scoped_lock lock(file_waits().mutex);
  Strings paths;
  for (const FileWait::Record& record : file_waits().records) {
    if (record.watched && record.began < latest_start) add_once(paths, *record.path);
  }
  return paths;
}

}  // namespace gpuready
