#include "base/files.hpp"
#include "knowledge/icd_drivers.hpp"
#include "probe/sections/runtimes/install.hpp"

namespace gpuready {
namespace {

// Fewer than Finder::elsewhere searches, since this runs on healthy machines too.
Strings usual_folders(Finder& finder, Vendor vendor) {
  if (vendor == Vendor::Nvidia) return nvidia_folders();
  Strings folders;
  if (vendor == Vendor::Amd) {
    Strings roots = finder.variable_list("ROCM_PATH");
    append(roots, finder.rocm_roots());
    for (const std::string& root : roots)
      append(folders, {root + "/lib", root + "/opencl/lib", root + "/opencl/lib/x86_64"});
  } else if (vendor != Vendor::Any) {
    Strings bases = finder.search.system_folders();
    append(bases, {"/usr/local/lib", "/usr/local/lib64"});
    for (const std::string& base : bases)
      append(folders, {base, base + (vendor == Vendor::Intel ? "/intel-opencl" : "/mali")});
  }
  return folders;
}

std::string find_known_library(Finder& finder, const IcdLibrary& known) {
  std::string path = finder.find_in(std::string(known.name), usual_folders(finder, known.vendor));
  if (path.empty() && contains(known.name, "libamdocl64")) {
    for (const std::string& match : finder.search.find_by_prefix("libamdocl64.so.")) return match;
  }
  // Rockchip's are named for the GPU: libmali-valhall-g610-g6p0-x11-gbm.so.
  if (path.empty() && known.name == "libmali.so") {
    for (const std::string& folder : finder.search.system_folders()) {
      for (const char* pattern : {"/*mali*/libmali*.so", "/libmali-*.so"}) {
        for (const std::string& match : glob_paths(folder + pattern)) path = match;
      }
    }
  }
  return path;
}

}  // namespace

std::vector<DriverLibrary> find_unregistered(Finder& finder, const std::vector<Icd>& icds,
                                             const std::vector<VulkanDriver>& vulkan_drivers) {
  std::vector<DriverLibrary> found;
  for (const IcdLibrary& known : icd_libraries()) {
    const auto names_it = [&](const auto& entry) { return entry.kind == known.kind && !entry.path.empty(); };
    const bool registered =
        known.api == Api::OpenCl ? std::ranges::any_of(icds, names_it) : std::ranges::any_of(vulkan_drivers, names_it);
    const bool listed_already = !found.empty() && found.back().api == known.api && found.back().kind == known.kind;
    if (registered || listed_already || !finder.has_gpu(known.vendor)) continue;
    const std::string path = find_known_library(finder, known);
    if (path.empty()) continue;
    found.push_back({known.api, known.kind, known.vendor, path, finder.search.found_by_everyone(path)});
  }
  return found;
}

std::vector<DriverLibrary> find_level_zero_drivers(Finder& finder) {
  if (!finder.has_gpu(Vendor::Intel)) return {};
  Strings names = split(finder.variable("ZE_ENABLE_ALT_DRIVERS"), ',');
  if (names.empty()) names = {"libze_intel_gpu.so.1", "libze_intel_gpu_legacy1.so.1"};
  std::vector<DriverLibrary> found;
  for (const std::string& name : names) {
    const std::string path = name.empty() ? "" : finder.find_in(name, {"/run/opengl-driver/lib"});
    if (path.empty() || found.size() == 8) continue;
    found.push_back({Api::LevelZero, contains(name, "legacy") ? IcdKind::IntelLegacy : IcdKind::Intel, Vendor::Intel,
                     path, finder.search.found_by_everyone(path), version_suffix(path), finder.inspect(path).problems});
  }
  return found;
}

}  // namespace gpuready
