#include "watch/monitor.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <thread>

#include "base/files.hpp"
#include "base/format.hpp"
#include "watch/messages.hpp"
#include "watch/processes.hpp"

namespace gpuready {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kFreeingInterval{1000};
constexpr milliseconds kLongestPollGap{2000};
constexpr milliseconds kBacktraceWait{1000};
constexpr size_t kMostStallsTold = 8;
constexpr size_t kMostFailuresTold = 20;
constexpr size_t kMostRoutineFailuresTold = 2;

bool signal_thread(int process, int thread, int signal) { return ::syscall(SYS_tgkill, process, thread, signal) == 0; }

// A thread that blocks the signal, or sleeps in the driver, gives only the place from which it made the call.
std::vector<CodePlace> frames_of(const trace::Board& board, const trace::ThreadSlot& thread, int process,
                                 bool is_ours) {
  const uint32_t before = thread.backtraces;
  const int signal = trace::backtrace_signal();
  if (is_ours && catches_signal(process, signal) && signal_thread(process, thread.id, signal)) {
    constexpr milliseconds kStep{5};
    for (milliseconds waited{}; thread.backtraces == before && waited < kBacktraceWait; waited += kStep) {
      std::this_thread::sleep_for(kStep);
    }
  }
  if (thread.backtraces != before) return places_of(board, thread.backtrace);
  const auto caller = place_in_process(process, thread.caller);
  return caller ? std::vector{*caller} : std::vector<CodePlace>{};
}

// The id is cleared last, since that offers the slot to others.
template <class Slot>
void free_slot(Slot& slot) {
  std::memset(reinterpret_cast<char*>(&slot) + sizeof slot.id, 0, sizeof slot - sizeof slot.id);
  slot.id = 0;
}

}  // namespace

void tell(std::string_view text) { static_cast<void>(write_all(STDERR_FILENO, text)); }

Monitor::Monitor(trace::Board& board, const WatchRequest& request, std::vector<int> strangers)
    : board_(board), request_(request), strangers_(std::move(strangers)), waits_(trace::kMostThreads) {}

uint32_t Monitor::slots_in_use() const { return std::min<uint32_t>(board_.threads_seen, trace::kMostThreads); }

bool Monitor::look(milliseconds elapsed) {
  report_failures();
  const std::set<uint32_t> moving = note_progress();
  for (uint32_t index = 0; index < slots_in_use(); ++index) {
    const trace::ThreadSlot& thread = board_.threads[index];
    advance(waits_[index], thread, elapsed, moving.contains(thread.process));
  }
  if ((since_freeing_ += elapsed) >= kFreeingInterval) free_ended_slots();
  return report_stalls();
}

// Workers that all fail alike are told of once.
void Monitor::report_failures() {
  for (uint32_t index = 0; index < std::min<uint32_t>(board_.failure_count, trace::kMostFailures); ++index) {
    const trace::Failure& failure = board_.failures[index];
    if (!failure.written || !failures_seen_.insert(index).second) continue;
    if (is_routine(failure)) {
      routine_failures_.push_back(index);
    } else if (failures_told_.insert(format("{} {} {}", failure.call, failure.code, failure.build_log)).second &&
               failures_told_.size() <= kMostFailuresTold) {
      tell(failure_message(board_, failure,
                           is_exhaustion(failure) ? request_.read_gpu_memory() : std::vector<GpuMemory>{}));
    }
  }
}

// Gives the processes in which some call has finished since the last look.
std::set<uint32_t> Monitor::note_progress() {
  std::set<uint32_t> moving;
  for (uint32_t index = 0; index < slots_in_use(); ++index) {
    const trace::ThreadSlot& thread = board_.threads[index];
    Wait& wait = waits_[index];
    if (wait.thread == thread.id && wait.finished == thread.finished) continue;
    if (wait.reported && wait.thread == thread.id) {
      tell(format("gpuready: thread {} went on after {} in {}\n", wait.thread, seconds_text(wait.duration),
                  call_title(wait.call)));
    }
    moving.insert(thread.process);
    wait = {.thread = thread.id, .finished = thread.finished, .polls = thread.polls};
  }
  return moving;
}

// A thread that polls is stuck only while it keeps asking and no other thread gets anything done.
void Monitor::advance(Wait& wait, const trace::ThreadSlot& thread, milliseconds elapsed, bool process_moves) const {
  const bool asked = std::exchange(wait.polls, thread.polls) != thread.polls;
  wait.since_poll = asked ? milliseconds{} : wait.since_poll + elapsed;
  wait.polling = (asked || wait.polling) && wait.since_poll < std::min(kLongestPollGap, request_.timeout);
  const bool waiting = wait.polling ? !process_moves : thread.phase == trace::Phase::Inside;
  // The first look finds a call that may have only just begun.
  const bool was_waiting = std::exchange(wait.waiting, waiting);
  wait.duration = (waiting && was_waiting) || wait.reported ? wait.duration + elapsed : milliseconds{};
}

// Threads that wait for one another rarely began together, so once one is due, those half-way there count too.
std::vector<uint32_t> Monitor::stuck_threads() {
  std::vector<uint32_t> stuck;
  bool any_due = false;
  for (uint32_t index = 0; index < slots_in_use(); ++index) {
    Wait& wait = waits_[index];
    const trace::ProcessSlot* process = process_of(board_, board_.threads[index]);
    if (wait.reported || process == nullptr || wait.duration * 2 < request_.timeout) continue;
    if (wait.polling && wait.since_poll.count() > 0) continue;  // The thread may have stopped asking.
    const TaskState task = task_state(process->id, wait.thread);
    if (task.ended() || task.stopped()) {
      wait.duration = {};
      continue;
    }
    any_due = any_due || wait.duration >= request_.timeout;
    stuck.push_back(index);
  }
  return any_due ? stuck : std::vector<uint32_t>{};
}

bool Monitor::report_stalls() {
  const std::vector<uint32_t> stuck = stuck_threads();
  if (stuck.empty()) return false;
  const std::vector<int> ours = descendants(strangers_);
  const std::vector<GpuMemory> memory = request_.read_gpu_memory();
  for (size_t told = 0; told < stuck.size(); ++told) {
    Wait& wait = waits_[stuck[told]];
    const trace::ThreadSlot& thread = board_.threads[stuck[told]];
    const trace::ProcessSlot* process = process_of(board_, thread);
    wait.reported = true;
    wait.call = thread.call;
    if (told >= kMostStallsTold || process == nullptr) continue;
    const std::vector<CodePlace> frames = frames_of(board_, thread, process->id, has(ours, process->id.load()));
    tell(stall_message(board_, thread, {wait.duration, wait.polling, frames, memory}));
  }
  if (stuck.size() > kMostStallsTold)
    tell(format("gpuready: {} more threads are stuck\n", stuck.size() - kMostStallsTold));
  return true;
}

void Monitor::free_ended_slots() {
  since_freeing_ = {};
  std::set<uint32_t> ended;
  for (uint32_t index = 0; index < trace::kMostProcesses; ++index) {
    const int id = board_.processes[index].id;
    if (id > 0 && ::kill(id, 0) != 0 && errno == ESRCH) ended.insert(index + 1);
  }
  for (uint32_t index = 0; index < slots_in_use(); ++index) {
    trace::ThreadSlot& thread = board_.threads[index];
    const trace::ProcessSlot* process = process_of(board_, thread);
    if (process == nullptr) continue;
    const bool inside = thread.phase == trace::Phase::Inside;
    const bool process_ended = ended.contains(thread.process);
    // A thread that is gone from inside a call means that its process is ending.
    if (!process_ended && (inside || signal_thread(process->id, thread.id, 0) || errno != ESRCH)) continue;
    if (process_ended && inside && !waits_[index].reported) ended_inside_ = ending_message(board_, thread);
    if (process_ended && !inside && process->kernel_queue != 0) ended_outside_ = ending_message(board_, thread);
    free_slot(thread);
  }
  for (const uint32_t number : ended) free_slot(board_.processes[number - 1]);
}

void Monitor::conclude(int status) {
  report_failures();
  note_progress();
  free_ended_slots();
  if (failures_told_.size() > kMostFailuresTold) {
    tell(format("gpuready: {} not shown\n", counted(failures_told_.size() - kMostFailuresTold, "more failure")));
  }
  if (board_.programs_loaded == 0) {
    tell("gpuready: nothing was watched: a static, 32-bit or setuid program does not load the tracer\n");
  } else if (board_.threads_seen == 0) {
    tell("gpuready: no HIP, CUDA, OpenCL or Level Zero call was seen. For a container, run watch inside it.\n");
  }
  if (status == 0) return;
  // Someone ended it, so all that is worth saying is where it was.
  if (has(std::array{SIGHUP, SIGINT, SIGPIPE, SIGTERM}, status - kSignalStatus)) return tell(ended_inside_);
  const size_t count = routine_failures_.size();
  for (size_t at = count - std::min(count, kMostRoutineFailuresTold); at < count && failures_told_.empty(); ++at) {
    tell(failure_message(board_, board_.failures[routine_failures_[at]], {}));
  }
  const bool unexplained_signal = status > kSignalStatus && failures_told_.empty();
  tell(!ended_inside_.empty() ? ended_inside_ : unexplained_signal ? ended_outside_ : "");
}

}  // namespace gpuready
