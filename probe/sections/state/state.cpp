#include "base/environment.hpp"
#include "probe/section.hpp"
#include "probe/state_file.hpp"
#include "queries/state_merge.hpp"

namespace gpuready {
namespace {

Strings state_folders(const ProbeRequest& request) {
  std::string chosen = lookup(request.settings, kStateFolderSetting);
  if (chosen.empty()) chosen = variable("GPUREADY_STATE_DIR").value_or("");
  if (!chosen.empty()) return {chosen};
  const std::string own = user_state_folder();
  return own.empty() ? Strings{kSystemStateFolder} : Strings{kSystemStateFolder, own};
}

void read_state(const ProbeInput& in, Snapshot& out) {
  for (const std::string& folder : state_folders(in.request)) {
    const auto state = load_state(folder, in.known);
    if (state) {
      merge_state(*state, out.state);
    } else {
      note_unread(out, state_path(folder), state.error());
    }
  }
}

const Section kStateSection("state", {"state"}, read_state);

}  // namespace
}  // namespace gpuready
