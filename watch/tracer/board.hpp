#pragma once

// The memory that traced programs share with `watch`. They only store into it; the watcher samples it, keeps the
// time and does all the I/O. It starts as zeros, and only the pages in use are ever real.

#include <atomic>
#include <csignal>
#include <cstdint>

namespace gpuready::trace {

// Holds the path by which a traced program opens the board.
inline constexpr const char* kBoardVariable = "GPUREADY_WATCH_BOARD";
// Asks a thread for its backtrace.
inline int backtrace_signal() { return SIGRTMAX - 3; }

inline constexpr uint32_t kMostProcesses = 512;
inline constexpr uint32_t kMostThreads = 4096;
inline constexpr uint32_t kMostQueues = 64;
inline constexpr uint32_t kMostFailures = 256;
inline constexpr uint32_t kMostFrames = 96;
inline constexpr uint32_t kTextCapacity = 64 << 20;
inline constexpr uint32_t kLongestName = 4096;
inline constexpr uint32_t kLongestBuildText = 4 << 20;

// Read and written without ordering, which costs a traced call nothing.
template <class T>
class Relaxed {
 public:
  operator T() const { return value_.load(std::memory_order_relaxed); }
  void operator=(T value) { value_.store(value, std::memory_order_relaxed); }
  T add(T amount) { return value_.fetch_add(amount, std::memory_order_relaxed); }

 private:
  std::atomic<T> value_;
};

// A place in Board::texts; 0 for none.
using Text = uint32_t;
// The driver's handle for a queue or stream, plus 1, so that the default stream is not 0, which is none.
using QueueKey = uint64_t;

struct Frame {
  uint64_t address;  // As the module's file counts.
  Text module;
};

struct Backtrace {
  uint32_t depth;
  Frame frames[kMostFrames];
};

struct QueueSlot {
  std::atomic<QueueKey> key;
  Relaxed<uint64_t> launches;
  Relaxed<Text> kernel;
};

struct ProcessSlot {
  std::atomic<int32_t> id;  // 0 while the slot is free.
  Relaxed<Text> program;
  Relaxed<Text> kernel;  // The last one launched, and where.
  Relaxed<QueueKey> kernel_queue;
  Relaxed<uint64_t> bytes;
  Relaxed<uint64_t> allocations;
  Relaxed<uint32_t> refused_allocations;
  QueueSlot queues[kMostQueues];
};

enum class Phase : uint8_t { Outside, Inside, Polling };  // Polling: its last call answered "not yet".

struct alignas(64) ThreadSlot {
  std::atomic<int32_t> id;    // 0 while the slot is free.
  Relaxed<uint32_t> process;  // In Board::processes, plus 1.
  Relaxed<Phase> phase;
  Relaxed<uint32_t> call;      // In kCalls.
  Relaxed<uint32_t> finished;  // Counts the calls that returned, other than with "not yet".
  Relaxed<uint32_t> polls;     // Counts those.
  Relaxed<QueueKey> queue;
  Relaxed<Text> kernel;  // The one that the call is about.
  Relaxed<uint64_t> caller;
  std::atomic<uint32_t> backtraces;  // Counts those that it has written.
  Backtrace backtrace;
};

// The first failure of one call with one code in one process, or any failed build.
struct Failure {
  std::atomic<bool> written;
  int32_t process_id;
  int32_t thread_id;
  Text program;
  uint32_t call;
  int32_t code;
  Text error_name;  // The runtime's own, for a code that the table lacks.
  QueueKey queue;
  Text kernel;       // The one that the call is about.
  Text last_kernel;  // The last one launched, on its queue if it has one.
  uint64_t bytes_asked;
  uint64_t bytes;
  uint64_t allocations;
  Text build_options;
  Text build_log;
  Text source;
  Backtrace backtrace;
};

struct Board {
  int32_t watcher;
  Relaxed<uint32_t> programs_loaded;  // Programs that loaded the tracer, whether or not they use a GPU.
  Relaxed<uint32_t> threads_seen;     // No slot beyond so many has been used.
  Relaxed<uint32_t> failure_count;    // The count may pass kMostFailures.
  Relaxed<uint64_t> text_size;
  ProcessSlot processes[kMostProcesses];
  ThreadSlot threads[kMostThreads];
  Failure failures[kMostFailures];
  char texts[kTextCapacity];
};

}  // namespace gpuready::trace
