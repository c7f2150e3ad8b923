#include "daemon/state_keeper.hpp"

#include <sys/stat.h>

#include <cerrno>
#include <ctime>

#include "base/environment.hpp"
#include "base/format.hpp"
#include "daemon/history.hpp"
#include "daemon/state_store.hpp"
#include "probe/state_file.hpp"
#include "queries/state_merge.hpp"
#include "rules/health/unexamined.hpp"

namespace gpuready {
namespace {

// Faults end with the boot, so such a file held none that still stands.
bool predates_boot(const std::string& path) {
  struct stat status{};
  const auto uptime = static_cast<time_t>(microseconds_since_boot() / 1'000'000);
  return ::stat(path.c_str(), &status) == 0 && status.st_mtime < std::time(nullptr) - uptime;
}

}  // namespace

void StateKeeper::begin(Snapshot& machine, uint64_t probed_at) {
  on_disk_ = machine.state;
  merge_state(latest_, machine.state);
  const std::string path = state_path(folder_);
  if (folder_.empty() || machine.checked(path)) return;
  const auto again = load_state(folder_, machine.system.boot_id.text);
  if (again || again.error().code != EBADMSG) return;
  log_line(format("{}; it is kept as {}.damaged", again.error().message, path));
  if (predates_boot(path)) return;
  merge_state({.faults = {{utc_now(), probed_at, state_unreadable(again.error().message)}}}, machine.state);
}

void StateKeeper::commit(const Report& report, uint64_t probed_at) {
  const Snapshot& machine = report.snapshot;
  latest_ = machine.state;
  remember(machine, report.faults, probed_at, latest_);
  if (folder_.empty() || (same_state(latest_, on_disk_) && machine.checked(state_path(folder_)))) return;
  const Status saved = save_state(folder_, machine.system.boot_id.text, latest_);
  if (std::exchange(trouble_, saved.error().message) != saved.error().message && !saved) {
    log_line("faults will not outlast a restart: " + trouble_);
  }
}

}  // namespace gpuready
