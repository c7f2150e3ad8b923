// gpuready-inspect: reads a build and prints its facts. It is a program apart so that gpuready links no archive
// library.

#include <fcntl.h>
#include <unistd.h>

#include <clocale>
#include <ctime>
#include <thread>

#include "base/child.hpp"
#include "base/files.hpp"
#include "base/parallel.hpp"
#include "inspect/helper/inspect.hpp"
#include "model/workload_json.hpp"

namespace gpuready {
namespace {

std::chrono::nanoseconds processor_time(clockid_t clock) {
  timespec used{};
  ::clock_gettime(clock, &used);
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

// A large build may take minutes, so the parent's deadline runs only while the other threads do no work.
void report_progress() {
  constexpr std::chrono::microseconds kNoise{200};
  for (std::chrono::nanoseconds before{0};; std::this_thread::sleep_for(std::chrono::milliseconds(500))) {
    const auto others = processor_time(CLOCK_PROCESS_CPUTIME_ID) - processor_time(CLOCK_THREAD_CPUTIME_ID);
    if (others - before < kNoise) continue;
    before = others;
    static_cast<void>(write_all(kMessageDescriptor, "\n"));
  }
}

Result<Build> inspect_as_asked(const Strings& arguments) {
  if (arguments.size() == 3 && arguments[0] == "image") return inspect_image(arguments[1], arguments[2]);
  if (arguments.size() >= 2 && arguments[0] == "path") {
    return inspect_path(arguments[1], {arguments.begin() + 2, arguments.end()});
  }
  return Error{"usage: gpuready-inspect path PATH [LIBRARY...] | image ENGINE IMAGE"};
}

}  // namespace
}  // namespace gpuready

int main(int argc, char** argv) {
  using namespace gpuready;
  std::setlocale(LC_CTYPE, "C.UTF-8");  // In the C locale libarchive drops names that are not ASCII.
  if (::fcntl(kMessageDescriptor, F_SETFD, FD_CLOEXEC) == 0) start_detached(report_progress);
  const auto build = inspect_as_asked({argv + 1, argv + argc});
  if (!build) {
    static_cast<void>(write_all(STDERR_FILENO, build.error().message));
    return 2;
  }
  return write_all(STDOUT_FILENO, build_to_json(*build)) ? 0 : 2;
}
