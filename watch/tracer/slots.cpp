// Joining the board, and taking places on it.

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "watch/tracer/tracer.hpp"

namespace gpuready::trace {
namespace {

Board* mapped_board = nullptr;
std::atomic<bool> joined;
char program_path[PATH_MAX];
std::atomic<ProcessSlot*> process_slot;
thread_local ThreadSlot* thread_slot = nullptr;

// For those that find the board full. Nobody reads them.
ProcessSlot unseen_process;
ThreadSlot unseen_thread;

void forget_parents_slots() {
  process_slot = nullptr;
  thread_slot = nullptr;
}

// Other libraries' constructors may call HIP before this one has run.
[[gnu::constructor]] void join_board() {
  const char* path = std::getenv(kBoardVariable);
  if (joined.exchange(true) || path == nullptr) return;
  const int error = errno;
  const int file = ::open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  // The variable can outlive the watcher, and its path then name some other file. Only the board is sealed so.
  struct stat status{};
  const bool is_board = file >= 0 && ::fcntl(file, F_GET_SEALS) == (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) &&
                        ::fstat(file, &status) == 0 && status.st_size == sizeof(Board);
  void* memory = is_board ? ::mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
  if (file >= 0) ::close(file);
  if (memory != MAP_FAILED) {
    ::madvise(memory, sizeof(Board), MADV_DONTDUMP);
    if (::readlink("/proc/self/exe", program_path, sizeof program_path - 1) < 0) program_path[0] = 0;
    ::pthread_atfork(nullptr, nullptr, forget_parents_slots);
    mapped_board = static_cast<Board*>(memory);
    mapped_board->programs_loaded.add(1);
  }
  errno = error;
}

// The watcher frees a slot, and clears it, when its owner has ended.
template <class Slot, uint32_t Count>
Slot* claim(Slot (&slots)[Count], int32_t id) {
  for (Slot& slot : slots) {
    int32_t free = 0;
    if (slot.id.compare_exchange_strong(free, id)) return &slot;
  }
  return nullptr;
}

ThreadSlot* claim_thread() {
  const ProcessSlot& process = own_process();
  if (&process == &unseen_process) return &unseen_thread;
  ThreadSlot* slot = claim(mapped_board->threads, static_cast<int32_t>(::syscall(SYS_gettid)));
  if (slot == nullptr) return &unseen_thread;
  slot->process = static_cast<uint32_t>(&process - mapped_board->processes) + 1;
  if (mapped_board->threads_seen < kMostThreads) mapped_board->threads_seen.add(1);
  return slot;
}

}  // namespace

Board* board() {
  if (!joined.load(std::memory_order_relaxed)) join_board();
  return mapped_board;
}

ThreadSlot* own_slot() {
  if (thread_slot == nullptr && board() != nullptr) thread_slot = claim_thread();
  return thread_slot;
}

ProcessSlot& own_process() {
  ProcessSlot* known = process_slot;
  if (known != nullptr) return *known;
  ProcessSlot* claimed = claim(mapped_board->processes, ::getpid());
  if (claimed == nullptr) claimed = &unseen_process;
  claimed->program = share_text(program_path);
  if (!process_slot.compare_exchange_strong(known, claimed)) return *known;
  answer_backtrace_requests();
  return *claimed;
}

Text reserve_text(uint64_t size) {
  const uint64_t start = 1 + mapped_board->text_size.add(size + 1);
  return start + size < kTextCapacity ? static_cast<Text>(start) : 0;
}

Text share_text(const char* text, uint64_t longest) {
  const size_t size = text == nullptr ? 0 : ::strnlen(text, longest);
  const Text place = size == 0 ? 0 : reserve_text(size);
  if (place != 0) std::memcpy(mapped_board->texts + place, text, size);
  return place;
}

}  // namespace gpuready::trace
