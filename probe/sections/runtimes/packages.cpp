// Versions that no library's name tells, from the package manager's own files. rpm's database is not read.

#include "base/files.hpp"
#include "base/format.hpp"
#include "probe/sections/runtimes/install.hpp"

namespace gpuready {
namespace {

std::string without_epoch(const std::string& version) { return version.substr(version.find(':') + 1); }

std::string installed_version(const Strings& debian_names, const std::string& arch_name) {
  const std::string status = read_regular_file("/var/lib/dpkg/status", size_t{32} << 20).value_or("");
  for (const std::string& name : debian_names) {
    if (std::string version = dpkg_version(status, name); !version.empty()) return version;
  }
  const std::string prefix = format("/var/lib/pacman/local/{}-", arch_name);
  const Strings folders = glob_paths(prefix + "[0-9]*");
  return folders.empty() ? "" : without_epoch(folders.back().substr(prefix.size()));
}

}  // namespace

std::string dpkg_version(std::string_view status, std::string_view package) {
  const std::string head = format("Package: {}\n", package);
  for (size_t start = status.find(head); start != std::string_view::npos;) {
    const size_t end = std::min(status.find("\n\n", start), status.size());
    const std::string_view entry = status.substr(start, end - start);
    const size_t version = entry.find("\nVersion: ");
    if (contains(entry, " ok installed\n") && version != std::string_view::npos) {
      const std::string_view rest = entry.substr(version + 10);
      return without_epoch(std::string(rest.substr(0, rest.find('\n'))));
    }
    start = status.find(head, end);
  }
  return "";
}

std::string mesa_version(Finder& finder) {
  // Since 24.2 Mesa's core carries the version in its name.
  const Strings cores = finder.search.find_by_prefix("libgallium-");
  if (!cores.empty()) return replace_all(base_name(cores.front()).substr(11), ".so", "");
  return installed_version({"mesa-opencl-icd", "mesa-vulkan-drivers"}, "mesa");
}

std::string intel_runtime_version(Finder& finder, const std::string& library) {
  constexpr std::string_view kStoreName = "-intel-compute-runtime-";
  const std::string path = real_path(library);
  if (const size_t name = path.find(kStoreName); name != std::string::npos) {
    const std::string rest = path.substr(name + kStoreName.size());
    return rest.substr(0, rest.find('/'));
  }
  const std::string version = installed_version({"intel-opencl-icd", "intel-opencl"}, "intel-compute-runtime");
  // Intel's Level Zero driver ends in the same build number: 1.3.30872 for 24.35.30872.
  return version.empty() ? version_suffix(finder.search.find("libze_intel_gpu.so.1")) : version;
}

}  // namespace gpuready
