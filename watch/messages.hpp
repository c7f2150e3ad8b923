#pragma once

// What `watch` says. The board is written by the watched program, so nothing in it is trusted.

#include "watch/symbols.hpp"
#include "watch/tracer/board.hpp"
#include "watch/watch.hpp"

namespace gpuready {

// Null while a thread is still taking its slot.
const trace::ProcessSlot* process_of(const trace::Board& board, const trace::ThreadSlot& thread);
std::vector<CodePlace> places_of(const trace::Board& board, const trace::Backtrace& backtrace);

// Healthy programs cause these as they look around or shut down.
bool is_routine(const trace::Failure& failure);
bool is_exhaustion(const trace::Failure& failure);

struct Stall {
  std::chrono::milliseconds duration;
  bool polling = false;
  std::vector<CodePlace> frames;
  std::vector<GpuMemory> memory;
};

std::string stall_message(const trace::Board& board, const trace::ThreadSlot& thread, const Stall& stall);
std::string failure_message(const trace::Board& board, const trace::Failure& failure,
                            const std::vector<GpuMemory>& memory);
// For a thread whose process ended while it was in a call, or else after launching a kernel.
std::string ending_message(const trace::Board& board, const trace::ThreadSlot& thread);

// "hipDeviceSynchronize".
std::string call_title(uint32_t call);
std::string seconds_text(std::chrono::milliseconds duration);

}  // namespace gpuready
