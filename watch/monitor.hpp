#pragma once

#include <set>

#include "watch/tracer/board.hpp"
#include "watch/watch.hpp"

namespace gpuready {

inline constexpr int kSignalStatus = 128;  // A shell adds the signal that ended a command to this.

// Samples the board, and reports on standard error what is new on it.
class Monitor {
 public:
  // `strangers` are children that this process had before the command. They are never signalled.
  Monitor(trace::Board& board, const WatchRequest& request, std::vector<int> strangers);

  // `elapsed` is the time since the last look. Says whether it reported a stall.
  bool look(std::chrono::milliseconds elapsed);
  // After the command has ended by itself. `status` is as a shell gives it.
  void conclude(int status);

 private:
  // How long a thread has been seen in one call, or asking one question.
  struct Wait {
    int32_t thread = 0;
    uint32_t finished = 0;
    uint32_t polls = 0;
    uint32_t call = 0;  // The one that was reported.
    bool waiting = false;
    bool polling = false;
    bool reported = false;
    std::chrono::milliseconds duration{};
    std::chrono::milliseconds since_poll{};
  };

  [[nodiscard]] uint32_t slots_in_use() const;
  void report_failures();
  std::set<uint32_t> note_progress();
  void advance(Wait& wait, const trace::ThreadSlot& thread, std::chrono::milliseconds elapsed,
               bool process_moves) const;
  std::vector<uint32_t> stuck_threads();
  bool report_stalls();
  void free_ended_slots();

  trace::Board& board_;
  const WatchRequest& request_;
  std::vector<int> strangers_;
  std::vector<Wait> waits_;
  std::set<uint32_t> failures_seen_;
  std::set<std::string> failures_told_;
  std::vector<uint32_t> routine_failures_;
  std::string ended_inside_;  // The message for the last process that ended inside a call.
  std::string ended_outside_;
  std::chrono::milliseconds since_freeing_{};
};

// Writes to standard error, whether or not anyone reads it.
void tell(std::string_view text);

}  // namespace gpuready
