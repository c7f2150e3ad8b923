#pragma once

#include <string_view>

#include "base/error_names.hpp"

namespace gpuready::trace {

// What a call does with its `subject` and its `value`. Where a call makes its subject, the argument points to it.
enum class Role : uint8_t {
  Plain,
  Lookup,            // Makes a pointer to the function named `value`.
  NameKernel,        // Makes the kernel named `value`.
  DescribeKernel,    // Makes the kernel that the ze_kernel_desc_t `value` names.
  CopyKernel,        // Makes another handle for the kernel `value`.
  RegisterKernel,    // Gives the host function `subject` the lasting name `value`.
  CreateKernels,     // Makes all of an OpenCL program's kernels.
  UseKernel,         // Sets something of the kernel `subject`.
  Launch,            // Queues the kernel `subject`.
  LaunchConfigured,  // A launch with its queue in the CUlaunchConfig `value`.
  LaunchGraph,
  Submit,       // Queues the `value` command lists at `subject`.
  CreateEvent,  // Makes an event that belongs to no queue.
  AwaitEvent,   // Waits for the event `subject`, or asks whether it has come.
  AwaitEvents,  // Waits for the `value` events at `subject`.
  QueryEvent,   // clGetEventInfo, which answers "not yet" in an argument.
  Allocate,     // Makes `value` bytes of memory.
  Retain,
  Release,
  Build,  // Compiles the OpenCL program `subject` with the options `value`.
};

inline constexpr int8_t kAbsent = -1;
inline constexpr int8_t kResult = -2;  // The handle is returned, rather than passed.
inline constexpr int8_t kNoStatus = kAbsent;

// The numbers are positions among the arguments.
struct TracedCall {
  const char* name;
  Role role = Role::Plain;
  int8_t queue = kAbsent;
  int8_t subject = kAbsent;
  int8_t value = kAbsent;
  int8_t signals = kAbsent;  // The event that marks its end; in OpenCL, where to put it.
  int8_t status = kResult;
  ErrorFamily family = name[0] == 'z'   ? ErrorFamily::LevelZero
                       : name[0] != 'c' ? ErrorFamily::Hip
                       : name[1] == 'l' ? ErrorFamily::OpenCl
                                        : ErrorFamily::Cuda;
};

inline constexpr TracedCall kCalls[] = {
#define CALL(symbol, ...) {.name = #symbol, __VA_ARGS__},
#define VARIANT(symbol)
#include "watch/tracer/calls.inc"
#undef CALL
#undef VARIANT
};

inline constexpr uint32_t kCallCount = std::size(kCalls);

// The index in kCalls, or kCallCount. A symbol may end in a version, and then in a mark for per-thread streams.
constexpr uint32_t find_call(std::string_view symbol) {
  for (const std::string_view suffix : {"_ptsz", "_ptds", "_spt", "_v2", "_v3", "_v4"}) {
    if (symbol.ends_with(suffix)) symbol.remove_suffix(suffix.size());
  }
  uint32_t index = 0;
  while (index < kCallCount &&
         (kCalls[index].name[2] != (symbol.size() > 2 ? symbol[2] : 0) || symbol != kCalls[index].name)) {
    ++index;
  }
  return index;
}

}  // namespace gpuready::trace
