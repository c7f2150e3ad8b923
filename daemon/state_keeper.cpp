#include "daemon/state_keeper.hpp"

#include <cerrno>

#include "base/format.hpp"
#include "daemon/log.hpp"
#include "daemon/state_store.hpp"
#include "probe/state_file.hpp"
#include "queries/state_merge.hpp"

namespace gpuready {

void StateKeeper::begin(Snapshot& machine, const Moment& probed) {
  on_disk_ = machine.state;
  const std::string path = state_path(folder_);
  if (folder_.empty() || machine.checked(path)) return;
  const auto again = load_state(folder_, machine);
  if (again || again.error().code != EBADMSG) return;
  log_line(format("{}; it is kept as {}.damaged", again.error().message, path));
  merge_state({.faults = {doubt_about_state(again.error().message, probed)}}, machine.state);
}

void StateKeeper::commit(const Snapshot& machine, const HealthState& state) {
  if (folder_.empty() || (same_state(state, on_disk_) && machine.checked(state_path(folder_)))) return;
  const Status saved = save_state(folder_, machine, state);
  if (std::exchange(trouble_, saved.error().message) != saved.error().message && !saved) {
    log_line("faults will not outlast a restart: " + trouble_);
  }
}

}  // namespace gpuready
