#pragma once

// libgpuready-tracer.so, which `watch` preloads. It needs only the C library, and never allocates.

#include <array>

#include "watch/tracer/board.hpp"
#include "watch/tracer/calls.hpp"

namespace gpuready::trace {

// Every traced call takes and returns only integers and pointers, and at most this many words of them. On x86-64 and
// AArch64 one signature can therefore forward them all: words that the caller did not pass are copied and not used.
using Word = uint64_t;
using Arguments = std::array<Word, 14>;

// Records the call, makes it, and records how it went.
Word traced_call(uint32_t call, void* function, void* caller, Arguments& arguments);

// A function that traces `function` as `symbol`; `function` itself if that is not a traced call.
void* traced_function(const char* symbol, void* function);
// Another function of the library that holds `sibling`, untraced; null if it has none.
void* function_beside(void* sibling, const char* symbol);

// Null outside `watch`.
Board* board();
// This thread's slot, claimed at its first call. Null outside `watch`.
ThreadSlot* own_slot();
ProcessSlot& own_process();
// Room for `size` bytes and a NUL; 0 once the board is full.
Text reserve_text(uint64_t size);
Text share_text(const char* text, uint64_t longest = kLongestName);

// The loaded file that holds an address.
struct Module {
  const char* path = nullptr;  // Null for none; empty for the program itself.
  uint64_t bias = 0;
  uint64_t begin = 0;  // Of the segment.
  uint64_t end = 0;
};
Module module_at(uint64_t address);

// Enough of a thread's registers to unwind from.
struct Registers {
  Word instruction;
  Word stack;
  Word frame;
};
// Where this thread left the tracer for the runtime, if it is inside a call.
inline thread_local Registers call_site;

[[gnu::always_inline]] inline void mark_call_site() {
  Registers now{};
#if defined(__x86_64__)
  asm volatile("lea 0(%%rip), %0; mov %%rsp, %1; mov %%rbp, %2"
               : "=a"(now.instruction), "=c"(now.stack), "=d"(now.frame));
#else
  // Clobbering the link register has it saved on the stack by now.
  asm volatile("adr %0, .; mov %1, sp; mov %2, x29"
               : "=&r"(now.instruction), "=&r"(now.stack), "=&r"(now.frame)
               :
               : "x30");
#endif
  call_site = now;
}

// Adds to the frames that it has.
void take_backtrace(Backtrace& backtrace);
void answer_backtrace_requests();

// Null if it was already recorded, or there is no room. The caller adds what it knows, and sets `written`.
Failure* begin_failure(const ThreadSlot& thread, int32_t code);
void add_error_name(Failure& failure, void* failed_function);
void add_build_log(Failure& failure, void* build_function, Word program);

template <class T>
T* pointer(Word word) {
  return reinterpret_cast<T*>(word);
}

}  // namespace gpuready::trace
