#pragma once

// One limit for every wait of this process, and a record of the files that it is waiting for.

#include <chrono>
#include <list>

#include "base/text.hpp"

namespace gpuready {

// The value of --timeout; 30 s until it is set.
std::chrono::milliseconds time_limit();
void set_time_limit(std::chrono::milliseconds limit);

// Lives around a system call that a dead mount can hold for ever.
class FileWait {
 public:
  struct Record {
    const std::string* path;
    std::chrono::steady_clock::time_point began;
    bool watched;
  };

  explicit FileWait(const std::string& path);
  ~FileWait();
  FileWait(const FileWait&) = delete;
  FileWait& operator=(const FileWait&) = delete;

 private:
  std::list<Record>::iterator record_;
};

// Says that the calling thread has a deadline of its own, kept by whoever waits for it.
void leave_thread_unwatched();

// The paths that watched threads have waited for, for longer than this.
Strings overdue_paths(std::chrono::milliseconds limit);

}  // namespace gpuready
