#pragma once

#include "base/result.hpp"
#include "model/snapshot.hpp"

namespace gpuready {

// The key of ProbeRequest::settings that names the one folder to read.
inline constexpr const char* kStateFolderSetting = "state_dir";
inline constexpr const char* kSystemStateFolder = "/var/lib/gpuready";

// Where those who cannot write the system's folder keep theirs. Empty for an account with no home.
std::string user_state_folder();
std::string state_path(const std::string& folder);
// As it bears on this boot and these cards. Where there is no file, the state is empty.
Result<HealthState> load_state(const std::string& folder, const Snapshot& machine);

}  // namespace gpuready
