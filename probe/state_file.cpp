#include "probe/state_file.hpp"

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/trust.hpp"
#include "queries/state_carry.hpp"

namespace gpuready {

std::string user_state_folder() {
  // Under `sudo -E` these variables are another user's, whose word root does not take.
  const StringMap own = guarded_environment(
      {{"XDG_STATE_HOME", variable("XDG_STATE_HOME").value_or("")}, {"HOME", variable("HOME").value_or("")}});
  const std::string chosen = lookup(own, "XDG_STATE_HOME");
  if (chosen.starts_with('/')) return chosen + "/gpuready";
  const std::string home = lookup(own, "HOME");
  return home.starts_with('/') ? home + "/.local/state/gpuready" : "";
}

std::string state_path(const std::string& folder) { return folder + "/state.json"; }

Result<HealthState> load_state(const std::string& folder, const Snapshot& machine) {
  const std::string path = state_path(folder);
  const auto text = read_regular_file(path);
  if (!text) return text.error().absent() ? Result<HealthState>(HealthState{}) : text.error();
  auto stored = state_from_json(*text);
  if (!stored) return Error{path + ": " + stored.error().message, stored.error().code};
  return state_for(machine, std::move(*stored));
}

}  // namespace gpuready
