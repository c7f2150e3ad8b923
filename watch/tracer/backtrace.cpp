#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "watch/tracer/tracer.hpp"

namespace gpuready::trace {
namespace {

struct sigaction programs_action;

struct Unwinding {
  Backtrace& backtrace;
  uint32_t start = backtrace.depth;
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* unwinding) {
  const auto& [backtrace, start] = *static_cast<Unwinding*>(unwinding);
  int interrupted = 0;
  const uint64_t next = _Unwind_GetIPInfo(context, &interrupted);
  if (interrupted != 0) backtrace.depth = start;  // All before it was the signal's handling.
  if (next == 0 || backtrace.depth >= kMostFrames) return _URC_END_OF_STACK;
  const uint64_t address = interrupted != 0 ? next : next - 1;
  const Module module = module_at(address);
  const Text path = module.path != nullptr && *module.path == 0 ? own_process().program : share_text(module.path);
  backtrace.frames[backtrace.depth++] = {address - module.bias, path};
  return _URC_NO_REASON;
}

// Gives back the registers that it replaced.
Registers exchange_registers(mcontext_t& saved, const Registers& others) {
  const auto exchange = [](auto& place, Word value) { return static_cast<Word>(std::exchange(place, value)); };
#if defined(__x86_64__)
  return {exchange(saved.gregs[REG_RIP], others.instruction), exchange(saved.gregs[REG_RSP], others.stack),
          exchange(saved.gregs[REG_RBP], others.frame)};
#else
  return {exchange(saved.pc, others.instruction), exchange(saved.sp, others.stack),
          exchange(saved.regs[29], others.frame)};
#endif
}

// The unwinder stops at code that has no tables, such as a compiled kernel on a CPU device. It starts from the signal's
// saved registers, so for a moment those are made the call site's.
void unwind_interrupted(ThreadSlot& thread, mcontext_t& saved) {
  Backtrace& backtrace = thread.backtrace;
  backtrace.depth = 0;
  take_backtrace(backtrace);
  if (thread.phase != Phase::Inside) return;
  const char* tracer = module_at(call_site.instruction).path;
  const auto is_tracers = [&](const Frame& frame) { return std::strcmp(board()->texts + frame.module, tracer) == 0; };
  if (std::ranges::any_of(std::span(backtrace.frames, backtrace.depth), is_tracers)) return;
  backtrace.depth = std::min(backtrace.depth, kMostFrames / 4);
  const Registers interrupted = exchange_registers(saved, call_site);
  take_backtrace(backtrace);
  exchange_registers(saved, interrupted);
}

void pass_to_program(int signal, siginfo_t* details, void* context) {
  if ((programs_action.sa_flags & SA_SIGINFO) != 0) {
    programs_action.sa_sigaction(signal, details, context);
  } else if (programs_action.sa_handler == SIG_DFL) {
    ::sigaction(signal, &programs_action, nullptr);
    ::raise(signal);
  } else if (programs_action.sa_handler != SIG_IGN) {
    programs_action.sa_handler(signal);
  }
}

void on_backtrace_request(int signal, siginfo_t* details, void* context) {
  if (details->si_code != SI_TKILL || details->si_pid != board()->watcher) {
    return pass_to_program(signal, details, context);
  }
  const int error = errno;
  ThreadSlot& thread = *own_slot();
  unwind_interrupted(thread, static_cast<ucontext_t*>(context)->uc_mcontext);
  ++thread.backtraces;
  errno = error;
}

}  // namespace

Module module_at(uint64_t address) {
  Module found{.begin = address, .end = address + 1};
  const auto look_in = [](dl_phdr_info* file, size_t /*size*/, void* result) {
    Module& module = *static_cast<Module*>(result);
    for (const ElfW(Phdr) & segment : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
      const uint64_t begin = file->dlpi_addr + segment.p_vaddr;
      if (segment.p_type != PT_LOAD || module.begin - begin >= segment.p_memsz) continue;
      module = {file->dlpi_name, file->dlpi_addr, begin, begin + segment.p_memsz};
      return 1;
    }
    return 0;
  };
  ::dl_iterate_phdr(look_in, &found);
  return found;
}

void take_backtrace(Backtrace& backtrace) {
  Unwinding unwinding{backtrace};
  _Unwind_Backtrace(add_frame, &unwinding);
}

void answer_backtrace_requests() {
  struct sigaction current{};
  ::sigaction(backtrace_signal(), nullptr, &current);
  if (current.sa_sigaction == on_backtrace_request) return;  // Inherited through fork.
  programs_action = current;
  // Go catches every signal and needs its own stack for that. Other programs' may be too small to unwind on.
  struct sigaction action{};
  action.sa_sigaction = on_backtrace_request;
  action.sa_flags = SA_SIGINFO | SA_RESTART | (current.sa_flags & SA_ONSTACK);
  ::sigaction(backtrace_signal(), &action, nullptr);
}

}  // namespace gpuready::trace
