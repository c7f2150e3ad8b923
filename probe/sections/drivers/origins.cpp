#include "base/files.hpp"
#include "base/format.hpp"
#include "probe/sections/drivers/parsers.hpp"
#include "probe/sections/drivers/readers.hpp"

namespace gpuready {
namespace {

Strings files_that_set_variables(const Subject& subject) {
  if (subject.service) return subject.service->files;
  Strings paths;
  for (const std::string& name : words("environment environment.d/*.conf profile profile.d/*.sh bash.bashrc")) {
    append(paths, glob_paths("/etc/" + name));
  }
  if (subject.home.text.empty()) return paths;
  for (const std::string& name : words(".profile .bash_profile .bashrc .zshenv .zprofile .zshrc "
                                       ".config/environment.d/*.conf .config/fish/config.fish")) {
    append(paths, glob_paths(format("{}/{}", glob_escape(subject.home.text), name)));
  }
  return paths;
}

}  // namespace

std::vector<VariableOrigin> read_variable_origins(const Subject& subject) {
  StringMap wanted;
  for (const auto& [name, value] : subject.environment) {
    const bool is_mask =
        name.ends_with("_VISIBLE_DEVICES") || name == "GPU_DEVICE_ORDINAL" || name == "ZE_AFFINITY_MASK";
    if (is_mask || name.starts_with("HSA_OVERRIDE_GFX_VERSION")) wanted[name] = value;
  }
  std::vector<VariableOrigin> origins;
  if (wanted.empty()) return origins;
  for (const std::string& path : files_that_set_variables(subject)) {
    append(origins, find_assignments(path, read_regular_file(path).value_or(""), wanted));
  }
  return origins;
}

}  // namespace gpuready
