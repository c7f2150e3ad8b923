#include "watch/messages.hpp"

#include <cstring>

#include "base/files.hpp"
#include "base/format.hpp"
#include "watch/build_log.hpp"
#include "watch/processes.hpp"
#include "watch/tracer/calls.hpp"

namespace gpuready {
namespace {

using trace::Board;

constexpr size_t kMostFramesShown = 20;
constexpr size_t kMostQueuesShown = 6;
constexpr double kNearlyFull = 0.97;

class Message {
 public:
  explicit Message(const std::string& headline) : text_(format("gpuready: {}\n", printable(headline))) {}

  void add(std::string label, const Strings& rows) {
    for (const std::string& row : rows) text_ += format("  {:<13}{}\n", std::exchange(label, ""), printable(row));
  }

  void add_backtrace(const std::vector<CodePlace>& frames) {
    Strings rows = describe_frames(frames);
    rows.resize(std::min(rows.size(), kMostFramesShown));
    add("backtrace", rows);
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

std::string text_on(const Board& board, trace::Text place) {
  if (place == 0 || place >= trace::kTextCapacity) return "";
  const char* start = board.texts + place;
  return {start, ::strnlen(start, std::min(trace::kTextCapacity - place, trace::kLongestBuildText))};
}

std::string kernel_title(const Board& board, trace::Text name) {
  if (name == 0) return "one whose name is not known";
  return replace_all(demangled(text_on(board, name)), "typeinfo name for ", "");  // SYCL names a kernel by a type.
}

const trace::TracedCall& call_at(uint32_t index) { return trace::kCalls[std::min(index, trace::kCallCount - 1)]; }

std::string error_title(const Board& board, const trace::Failure& failure) {
  const ErrorFamily family = call_at(failure.call).family;
  const std::string name = error_name(family, failure.code) + text_on(board, failure.error_name);
  const std::string number =
      family == ErrorFamily::LevelZero ? format("{:#x}", failure.code) : format("{}", failure.code);
  return name.empty() ? "error " + number : format("{} ({})", name, number);
}

std::string bytes_text(uint64_t bytes) {
  static constexpr const char* kUnits[] = {"KiB", "MiB", "GiB", "TiB"};
  if (bytes < 1024) return counted(bytes, "byte");
  auto amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < std::size(kUnits); ++unit) amount /= 1024;
  return format("{:.1f} {}", amount, kUnits[unit]);
}

std::string queue_title(trace::QueueKey queue) {
  return queue == 1 ? "the default stream" : format("{:#x}", queue - 1);
}

std::string thread_title(const Board& board, int thread, int process, trace::Text program) {
  const std::string name = task_state(process, thread).name;
  return format("{}{} of process {} ({})", thread, name.empty() || thread == process ? "" : format(" ({})", name),
                process, base_name(text_on(board, program)));
}

Strings memory_rows(uint64_t bytes, uint64_t allocations, const std::vector<GpuMemory>& gpus) {
  Strings rows{
      format("the process holds {} of device memory, in {}", bytes_text(bytes), counted(allocations, "allocation"))};
  for (const GpuMemory& gpu : gpus) {
    rows.push_back(format("GPU {} has {} of {} in use", gpu.gpu, bytes_text(gpu.used), bytes_text(gpu.total)));
  }
  return rows;
}

void add_queues(Message& message, const Board& board, const trace::ThreadSlot& thread,
                const trace::ProcessSlot& process) {
  const trace::QueueKey own = thread.queue;
  std::string last = thread.kernel == 0 ? "" : kernel_title(board, thread.kernel);
  Strings others;
  for (const trace::QueueSlot& queue : process.queues) {
    if (queue.key == 0 || queue.launches == 0) continue;
    const std::string kernel = kernel_title(board, queue.kernel);
    if (queue.key == own) {
      if (last.empty()) last = kernel;
    } else if (own == 0 && queue.key == process.kernel_queue && last.empty()) {
      last = format("{}, on {}", kernel, queue_title(queue.key));
    } else if (others.size() < kMostQueuesShown) {
      others.push_back(format("{}, last given {}", queue_title(queue.key), kernel));
    }
  }
  message.add("queue", {own == 0 ? "the call names none" : queue_title(own)});
  message.add("last kernel", {!last.empty() ? last
                              : own == 0    ? "none was launched"
                                            : "none was launched on this queue"});
  message.add("other queues", others);
}

std::string memory_reading(const trace::ProcessSlot& process, const std::vector<GpuMemory>& gpus, bool host_is_full) {
  const auto is_full = [](const GpuMemory& gpu) {
    return static_cast<double>(gpu.used) > kNearlyFull * static_cast<double>(gpu.total);
  };
  if (std::ranges::any_of(gpus, is_full)) return "A GPU's memory is nearly full, so exhaustion may be the cause.";
  if (host_is_full) return "The host's memory is nearly full, so exhaustion may be the cause.";
  if (process.refused_allocations > 0) return "An allocation was refused earlier, so exhaustion may be the cause.";
  return format("No allocation was refused{}: this looks like a hang or a very long kernel, not exhaustion.",
                gpus.empty() ? "" : ", and memory is free");
}

}  // namespace

const trace::ProcessSlot* process_of(const Board& board, const trace::ThreadSlot& thread) {
  const uint32_t index = thread.process - 1;
  return index < trace::kMostProcesses ? &board.processes[index] : nullptr;
}

std::vector<CodePlace> places_of(const Board& board, const trace::Backtrace& backtrace) {
  std::vector<CodePlace> places;
  for (const trace::Frame& frame : std::span(backtrace.frames, std::min(backtrace.depth, trace::kMostFrames))) {
    places.push_back({text_on(board, frame.module), frame.address});
  }
  return places;
}

bool is_routine(const trace::Failure& failure) {
  constexpr int32_t kShutDown = 4;
  constexpr int32_t kNoSuchKernel = 500;
  constexpr int32_t kPeerAccessAlreadyOn = 704;
  constexpr int32_t kNoDeviceOfType = -1;
  if (call_at(failure.call).family == ErrorFamily::OpenCl) return failure.code == kNoDeviceOfType;
  return failure.code == kShutDown || failure.code == kNoSuchKernel || failure.code == kPeerAccessAlreadyOn;
}

bool is_exhaustion(const trace::Failure& failure) {
  const std::string name = lower(error_name(call_at(failure.call).family, failure.code));
  return failure.bytes_asked > 0 || contains(name, "memory") || contains(name, "allocation");
}

std::string stall_message(const Board& board, const trace::ThreadSlot& thread, const Stall& stall) {
  const trace::ProcessSlot* process = process_of(board, thread);
  if (process == nullptr) return "";
  Message message(format("stuck: {} has {} for {}", call_title(thread.call),
                         stall.polling ? "answered \"not ready\"" : "not returned", seconds_text(stall.duration)));
  const bool in_kernel = task_state(process->id, thread.id).state == 'D';
  message.add("thread", {thread_title(board, thread.id, process->id, process->program) +
                         (in_kernel ? ", asleep in the kernel's driver" : "")});
  add_queues(message, board, thread, *process);

  Strings memory = memory_rows(process->bytes, process->allocations, stall.memory);
  const auto available = memory_figure("/proc/meminfo", "MemAvailable");
  const uint64_t total = memory_figure("/proc/meminfo", "MemTotal").value_or(0);
  if (available) memory.push_back(format("the host has {} of {} available", bytes_text(*available), bytes_text(total)));
  const bool host_is_full =
      available && static_cast<double>(*available) < (1 - kNearlyFull) * static_cast<double>(total);
  memory.push_back(memory_reading(*process, stall.memory, host_is_full));
  message.add("memory", memory);
  message.add_backtrace(stall.frames);
  return message.text();
}

std::string failure_message(const Board& board, const trace::Failure& failure, const std::vector<GpuMemory>& memory) {
  Message message(format("failed: {} returned {}", call_title(failure.call), error_title(board, failure)));
  message.add("thread", {thread_title(board, failure.thread_id, failure.process_id, failure.program)});
  if (failure.queue != 0) message.add("queue", {queue_title(failure.queue)});
  if (failure.kernel != 0) message.add("kernel", {kernel_title(board, failure.kernel)});
  if (failure.last_kernel != 0 && failure.last_kernel != failure.kernel) {
    message.add("last kernel", {kernel_title(board, failure.last_kernel)});
  }
  if (failure.bytes_asked > 0) message.add("asked for", {bytes_text(failure.bytes_asked)});
  if (is_exhaustion(failure)) message.add("memory", memory_rows(failure.bytes, failure.allocations, memory));
  if (failure.build_options != 0) message.add("options", {text_on(board, failure.build_options)});
  message.add("build log", annotate_build_log(text_on(board, failure.build_log), text_on(board, failure.source)));
  message.add_backtrace(places_of(board, failure.backtrace));
  return message.text();
}

std::string ending_message(const Board& board, const trace::ThreadSlot& thread) {
  const trace::ProcessSlot* process = process_of(board, thread);
  if (process == nullptr) return "";
  Message message(format("the process ended {} {}", thread.phase == trace::Phase::Inside ? "inside" : "after",
                         call_title(thread.call)));
  message.add("thread", {thread_title(board, thread.id, process->id, process->program)});
  add_queues(message, board, thread, *process);
  message.add("memory", memory_rows(process->bytes, process->allocations, {}));
  return message.text();
}

std::string call_title(uint32_t call) {
  const std::string name = demangled(call_at(call).name);
  return name.substr(0, name.find('('));
}

std::string seconds_text(std::chrono::milliseconds duration) {
  return format("{:.1f} s", std::chrono::duration<double>(duration).count());
}

}  // namespace gpuready
