#include "watch/watch.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "watch/monitor.hpp"
#include "watch/processes.hpp"
#include "watch/signals.hpp"

namespace gpuready {
namespace {

constexpr std::chrono::milliseconds kLookInterval{100};

constexpr int kNotExecutableStatus = 126;
constexpr int kNotFoundStatus = 127;

// A descendant opens this whatever descriptors were closed on the way, and nothing is left behind on disk.
std::string path_for_children(const FileDescriptor& file) {
  return format("/proc/{}/fd/{}", read_link("/proc/self").value_or(""), file.get());
}

// The board stays mapped until the process ends.
Result<trace::Board*> map_board(const FileDescriptor& file) {
  const bool sized = file && ::ftruncate(file.get(), sizeof(trace::Board)) == 0 &&
                     ::fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0;
  void* memory =
      sized ? ::mmap(nullptr, sizeof(trace::Board), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0) : MAP_FAILED;
  if (memory == MAP_FAILED) return system_error("the memory shared with the command", errno);
  auto* board = static_cast<trace::Board*>(memory);
  board->watcher = ::getpid();
  return board;
}

Strings traced_environment(const std::string& tracer, const std::string& board) {
  StringMap variables = current_environment();
  const auto extend = [&](const char* name, const std::string& item) {
    variables[name] += variables[name].empty() ? item : ':' + item;
  };
  extend("LD_PRELOAD", tracer);
  extend("ASAN_OPTIONS", "verify_asan_link_order=0");  // AddressSanitizer otherwise refuses to start behind a preload.
  variables[trace::kBoardVariable] = board;
  return environment_entries(variables);
}

// The command's status as waitpid gives it, if it has ended or stopped. Its orphans come here, and are reaped too.
std::optional<int> reap(int command) {
  std::optional<int> result;
  int status = 0;
  for (int child = 0; (child = ::waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
    if (child == command) result = status;
  }
  return result;
}

int as_a_shell_would(int status) {
  return WIFSIGNALED(status) ? kSignalStatus + WTERMSIG(status) : WEXITSTATUS(status);
}

// A process that is stuck in a driver can outlive SIGKILL, so the wait for it is short.
int end_command(int command, const std::vector<int>& strangers) {
  constexpr int kRounds = 40;
  std::optional<int> status;
  std::vector<int> left = descendants(strangers);
  for (int round = 0; round < kRounds && !left.empty(); ++round) {
    for (const int process : left) ::kill(process, SIGKILL);
    std::this_thread::sleep_for(kLookInterval / 2);
    if (const auto reaped = reap(command); reaped && !WIFSTOPPED(*reaped)) status = as_a_shell_would(*reaped);
    left = descendants(strangers);
  }
  tell(left.empty()
           ? "gpuready: ended the command, as --kill asks\n"
           : format("gpuready: process {} has not ended on SIGKILL: it is held in the kernel's driver\n", left[0]));
  return status.value_or(kSignalStatus + SIGKILL);
}

int follow_command(int command, trace::Board& board, const WatchRequest& request, const std::vector<int>& strangers) {
  Monitor monitor(board, request, strangers);
  const timespec interval{0, std::chrono::nanoseconds(kLookInterval).count()};
  for (auto last = std::chrono::steady_clock::now();;) {
    pass_on_signal(command, interval);
    if (const auto status = reap(command); status && WIFSTOPPED(*status)) {
      stop_with(command, WSTOPSIG(*status));
    } else if (status) {
      monitor.conclude(as_a_shell_would(*status));
      if (WIFSIGNALED(*status)) die_by(WTERMSIG(*status));
      return as_a_shell_would(*status);
    }
    const auto elapsed = std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - last);
    if (elapsed < kLookInterval) continue;
    last += elapsed;
    // Time during which both were suspended is not time stuck.
    if (monitor.look(std::min(elapsed, 5 * kLookInterval)) && request.kill) return end_command(command, strangers);
  }
}

int not_started(const Error& error) {
  tell(format("gpuready: {}\n", printable(error.message)));
  return error.code == ENOENT ? kNotFoundStatus : kNotExecutableStatus;
}

// The board is a file in memory, and so falls under `ulimit -f`.
bool has_room_for_board() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur >= sizeof(trace::Board);
}

int run_unwatched(Strings command) {
  tell(format("gpuready: the command is not watched, since that needs a `ulimit -f` of {} KiB\n",
              (sizeof(trace::Board) >> 10) + 1));
  ::execvp(command[0].c_str(), c_strings(command).data());
  return not_started(system_error(command[0], errno));
}

}  // namespace

Result<int> watch_command(const WatchRequest& request) {
  const auto tracer = helper_path("libgpuready-tracer.so");
  if (!tracer) return tracer.error();
  if (!has_room_for_board()) return run_unwatched(request.command);
  // LD_PRELOAD has no way to quote its separators.
  const bool plain_path = tracer->find_first_of(" :") == std::string::npos;
  const FileDescriptor tracer_file(plain_path ? -1 : ::open(tracer->c_str(), O_RDONLY | O_CLOEXEC));
  const FileDescriptor board_file(::memfd_create("gpuready-watch", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  const auto board = map_board(board_file);
  if (!board) return board.error();

  const std::vector<int> strangers = descendants();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const sigset_t callers_mask = hold_signals();
  const auto command = start_command(
      request.command,
      traced_environment(plain_path ? *tracer : path_for_children(tracer_file), path_for_children(board_file)),
      callers_mask);
  return command ? follow_command(*command, **board, request, strangers) : not_started(command.error());
}

}  // namespace gpuready
