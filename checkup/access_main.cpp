// gpuready-access: the doctor's fact-finding as one static file, which runs in any image.
//
//   visit [workload|PID]   reads a request on standard input and prints a snapshot, as that process's user if given
//   ping                   only shows that it can run
//   leave                  removes the copy of the helpers that it belongs to
//   wait SOCKET            is a pod's sidecar
//   enter SOCKET NODE...   visits that sidecar, with these GPU nodes

#include <unistd.h>

#include <filesystem>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "checkup/collect.hpp"
#include "kernels/launch.hpp"
#include "model/json.hpp"
#include "probe/core/stream.hpp"
#include "probe/sections/containers/sidecar.hpp"
#include "probe/sections/containers/workload_process.hpp"

namespace gpuready {
namespace {

Result<Snapshot> visit(const Strings& arguments) {
  if (arguments.size() == 2 && arguments[0] == "wait") return wait_as_sidecar(arguments[1]);
  if (arguments.size() >= 2 && arguments[0] == "enter") {
    return visit_sidecar(arguments[1], Strings(arguments.begin() + 2, arguments.end()));
  }
  if (arguments.empty() || arguments[0] != "visit") return Error{"this helper is started by `gpuready verify`"};
  const auto request = request_from_json(read_all(STDIN_FILENO, "the request").value_or(""));
  if (!request) return request.error();
  std::optional<RunningContainer> running;
  if (arguments.size() > 1) {
    const auto workload = become_workload(arguments[1] == "workload" ? "" : arguments[1]);
    if (!workload) return workload.error();
    running = *workload;
  }
  auto wanted = request->thing.empty() ? request : with_named_programs(*request);
  if (!wanted) return wanted.error();
  if (!wanted->programs.empty()) wanted->settings.erase(kInspectImageSetting);
  auto snapshot = collect(*wanted);
  if (!snapshot) return snapshot;
  snapshot->containers.running = running;
  // With no runtime no worker was tried, yet adding one to this image would not be enough.
  const std::string obstacle =
      !request->quick && snapshot->smoke.empty() && !snapshot->names_programs() ? why_no_worker_starts() : "";
  if (!obstacle.empty()) snapshot->unchecked.push_back({"vector_square", Reason::Failed, obstacle});
  return snapshot;
}

int leave() {
  const std::string folder = parent_path(read_link("/proc/self/exe").value_or(""));
  std::error_code failure;
  if (!base_name(folder).starts_with(".gpuready-")) return 2;
  std::filesystem::remove_all(folder, failure);
  return failure ? 2 : 0;
}

}  // namespace
}  // namespace gpuready

int main(int argc, char** argv) {
  using namespace gpuready;
  const Strings arguments(argv + 1, argv + argc);
  if (arguments == Strings{"probe"}) stream_facts();
  if (arguments == Strings{"ping"}) return 0;
  if (arguments == Strings{"leave"}) return leave();
  const auto snapshot = visit(arguments);
  const Status written = snapshot ? write_all(STDOUT_FILENO, snapshot_to_json(*snapshot) + '\n')
                                  : write_all(STDERR_FILENO, printable(snapshot.error().message) + '\n');
  return snapshot && written ? 0 : 2;
}
