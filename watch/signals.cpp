#include "watch/signals.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "watch/processes.hpp"

namespace gpuready {
namespace {

sigset_t every_signal() {
  sigset_t signals;
  ::sigfillset(&signals);
  return signals;
}

sigset_t only_signal(int signal) {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, signal);
  return signals;
}

// A terminal signals the whole process group, but tells only a session's leader that it has hung up.
bool came_from_terminal(const siginfo_t& details) {
  if (details.si_code != SI_KERNEL) return false;
  if (details.si_signo == SIGHUP || details.si_signo == SIGCONT) return ::getsid(0) != ::getpid();
  return has(std::array{SIGINT, SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU, SIGWINCH}, details.si_signo);
}

void take_default_action(int signal) {
  const sigset_t one = only_signal(signal);
  std::signal(signal, SIG_DFL);
  ::kill(::getpid(), signal);
  ::sigprocmask(SIG_UNBLOCK, &one, nullptr);
  ::sigprocmask(SIG_BLOCK, &one, nullptr);
}

// By a signal, and not by a debugger.
bool is_stopped(int process) { return task_state(process, process).state == 'T'; }

// The command may be continued or killed by its own id, of which a stopped parent would never hear.
[[noreturn]] void wake_when_it_runs(int command, int watcher) {
  constexpr useconds_t kLookInterval = 100'000;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  while (::getppid() == watcher) {
    ::usleep(kLookInterval);
    if (!is_stopped(command)) ::kill(watcher, SIGCONT);
  }
  ::_exit(0);
}

}  // namespace

sigset_t hold_signals() {
  const sigset_t signals = every_signal();
  sigset_t callers_mask;
  ::sigprocmask(SIG_BLOCK, &signals, &callers_mask);
  return callers_mask;
}

Result<int> start_command(Strings command, Strings environment, const sigset_t& mask) {
  int ends[2] = {-1, -1};
  if (::pipe2(ends, O_CLOEXEC) != 0) return system_error("pipe", errno);
  const FileDescriptor failure_reader(ends[0]);
  FileDescriptor failure_writer(ends[1]);
  const std::vector<char*> arguments = c_strings(command);
  const std::vector<char*> variables = c_strings(environment);
  const int watcher = ::getpid();
  const int child = ::fork();
  if (child < 0) return system_error(command[0], errno);
  if (child == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    ::sigprocmask(SIG_SETMASK, &mask, nullptr);
    if (::getppid() == watcher) ::execvpe(arguments[0], arguments.data(), variables.data());
    const int error = errno;
    ::_exit(::write(ends[1], &error, sizeof error) > 0 ? EXIT_FAILURE : 2);
  }
  failure_writer = FileDescriptor();
  int error = 0;
  if (::read(ends[0], &error, sizeof error) <= 0) return child;
  ::waitpid(child, nullptr, 0);
  return system_error(command[0], error);
}

void pass_on_signal(int command, const timespec& limit) {
  const sigset_t signals = every_signal();
  siginfo_t details{};
  const int signal = ::sigtimedwait(&signals, &details, &limit);
  if (signal <= 0 || (signal == SIGCHLD && details.si_code > 0) || came_from_terminal(details)) return;
  // SIGPIPE from a write of ours, or what the command sent to its own group.
  if (details.si_code == SI_USER && (details.si_pid == ::getpid() || details.si_pid == command)) return;
  if (details.si_code == SI_QUEUE) {
    ::sigqueue(command, signal, details.si_value);
  } else {
    ::kill(command, signal);
  }
}

void stop_with(int command, int signal) {
  const int watcher = ::getpid();
  const int waker = ::fork();
  if (waker == 0) wake_when_it_runs(command, watcher);
  take_default_action(signal);
  if (waker > 0 && ::kill(waker, SIGKILL) == 0) ::waitpid(waker, nullptr, 0);
  if (is_stopped(command)) return;
  // The command has had its own SIGCONT.
  const sigset_t continued = only_signal(SIGCONT);
  const timespec at_once{};
  ::sigtimedwait(&continued, nullptr, &at_once);
}

void die_by(int signal) {
  ::prctl(PR_SET_DUMPABLE, 0);
  take_default_action(signal);
}

}  // namespace gpuready
