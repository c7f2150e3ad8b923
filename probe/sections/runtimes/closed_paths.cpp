// Software that is installed, but that the subject may not read: what an install under a strict umask leaves.

#include <sys/stat.h>
#include <unistd.h>

#include "base/files.hpp"
#include "probe/hip_folder.hpp"
#include "probe/section.hpp"
#include "probe/sections/runtimes/install.hpp"

namespace gpuready {
namespace {

// Fills in the file itself, or else the outermost folder on the way to it that may not be entered.
bool find_obstacle(ClosedPath& wanted) {
  if (!is_refused(wanted.library, is_directory(wanted.library) ? X_OK : R_OK)) return false;
  struct stat status{};
  std::string place = wanted.library;
  for (; ::stat(place.c_str(), &status) != 0; place = parent_path(place)) {
    if (place.size() <= 1) return false;
  }
  // A link that leads into a closed folder ends at its own folder, which is open.
  if (!is_refused(place, S_ISDIR(status.st_mode) ? X_OK : R_OK)) return false;
  wanted.path = real_path(place);
  if (wanted.path.empty()) wanted.path = place;
  wanted.mode = status.st_mode & 0777;
  return true;
}

std::vector<ClosedPath> libraries_to_read(Finder& finder, const std::vector<Icd>& icds) {
  std::vector<ClosedPath> wanted;
  for (const Icd& icd : icds) {
    if (icd.library.starts_with('/')) wanted.push_back({Api::OpenCl, icd.library});
  }
  if (finder.has_gpu(Vendor::Nvidia)) {
    for (const std::string& folder : finder.search.system_folders())
      wanted.push_back({Api::Cuda, folder + "/libcuda.so.1"});
  }
  if (!finder.has_gpu(Vendor::Amd)) return wanted;
  Strings roots = finder.variable_list("ROCM_PATH");
  roots.emplace_back("/opt/rocm");
  append(roots, glob_paths("/opt/rocm-[0-9]*"));
  for (const std::string& root : roots) {
    if (!root.starts_with('/')) continue;
    wanted.push_back({Api::Hip, root + "/lib"});
    for (const std::string& library : hip_libraries_at(root + "/lib")) wanted.push_back({Api::Hip, library});
  }
  return wanted;
}

}  // namespace

std::vector<ClosedPath> find_closed_paths(Finder& finder, const std::vector<Icd>& icds) {
  std::vector<ClosedPath> closed;
  // Without root, another account's rights cannot be tried.
  if (finder.machine.subject.uid == 0 || finder.machine.subject.uid != ::geteuid()) return closed;
  for (ClosedPath& candidate : libraries_to_read(finder, icds)) {
    if (find_obstacle(candidate)) closed.push_back(std::move(candidate));
  }
  return closed;
}

}  // namespace gpuready
