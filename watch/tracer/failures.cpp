#include <algorithm>

#include "watch/tracer/handle_map.hpp"
#include "watch/tracer/tracer.hpp"

namespace gpuready::trace {
namespace {

constexpr uint32_t kProgramDevices = 0x1163;
constexpr uint32_t kProgramSource = 0x1164;
constexpr uint32_t kProgramBuildStatus = 0x1181;
constexpr uint32_t kProgramBuildLog = 0x1183;
constexpr int32_t kBuildError = -2;

using GetProgramInfo = int32_t(Word program, uint32_t what, size_t size, void* value, size_t* needed);
using GetBuildInfo = int32_t(Word program, Word device, uint32_t what, size_t size, void* value, size_t* needed);

// By call and code: the process that last recorded it, since a forked child inherits this.
HandleMap<Relaxed<int32_t>, 8> recorded_failures;

// The driver writes straight onto the board.
template <class Ask>
Text share_answer(const Ask& ask) {
  size_t size = 0;
  if (ask(0, nullptr, &size) != 0 || size <= 1 || size > kLongestBuildText) return 0;
  const Text place = reserve_text(size);
  return place != 0 && ask(size, board()->texts + place, nullptr) == 0 ? place : 0;
}

}  // namespace

Failure* begin_failure(const ThreadSlot& thread, int32_t code) {
  const ProcessSlot& process = own_process();
  Relaxed<int32_t>& recorder =
      recorded_failures.replace((uint64_t{thread.call + 1} << 32) | static_cast<uint32_t>(code));
  if (recorder == process.id && kCalls[thread.call].role != Role::Build) return nullptr;
  recorder = process.id;
  const uint32_t index = board()->failure_count.add(1);
  if (index >= kMostFailures) return nullptr;

  Failure& failure = board()->failures[index];
  failure.process_id = process.id;
  failure.thread_id = thread.id;
  failure.program = process.program;
  failure.call = thread.call;
  failure.code = code;
  failure.queue = thread.queue;
  failure.kernel = thread.kernel;
  failure.last_kernel = process.kernel;
  failure.bytes = process.bytes;
  failure.allocations = process.allocations;
  take_backtrace(failure.backtrace);
  return &failure;
}

void add_error_name(Failure& failure, void* failed_function) {
  const ErrorFamily family = kCalls[failure.call].family;
  if (*error_name(family, failure.code) != 0) return;
  const char* name = nullptr;
  if (void* ask = family == ErrorFamily::Hip ? function_beside(failed_function, "hipGetErrorName") : nullptr) {
    name = reinterpret_cast<const char* (*)(int)>(ask)(failure.code);
  }
  if (void* ask = family == ErrorFamily::Cuda ? function_beside(failed_function, "cuGetErrorName") : nullptr) {
    reinterpret_cast<int (*)(int, const char**)>(ask)(failure.code, &name);
  }
  failure.error_name = share_text(name);
}

void add_build_log(Failure& failure, void* build_function, Word program) {
  auto* program_info = reinterpret_cast<GetProgramInfo*>(function_beside(build_function, "clGetProgramInfo"));
  auto* build_info = reinterpret_cast<GetBuildInfo*>(function_beside(build_function, "clGetProgramBuildInfo"));
  std::array<Word, 64> devices{};
  if (program == 0 || program_info == nullptr || build_info == nullptr) return;
  if (program_info(program, kProgramDevices, sizeof devices, devices.data(), nullptr) != 0) return;
  const auto* failed = std::ranges::find_if(devices, [&](Word device) {
    int32_t status = 0;
    return device != 0 && build_info(program, device, kProgramBuildStatus, sizeof status, &status, nullptr) == 0 &&
           status == kBuildError;
  });
  const Word device = failed == devices.end() ? devices[0] : *failed;
  failure.build_log = share_answer([&](size_t size, void* text, size_t* needed) {
    return build_info(program, device, kProgramBuildLog, size, text, needed);
  });
  failure.source = share_answer([&](size_t size, void* text, size_t* needed) {
    return program_info(program, kProgramSource, size, text, needed);
  });
}

}  // namespace gpuready::trace
