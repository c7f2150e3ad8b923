#include "inspect/listing/blas.hpp"

#include "base/files.hpp"

namespace gpuready {
namespace {

// "gfx90a" of "Kernels.so-000-gfx90a-xnack+.hsaco", and "gfx10-3-generic" whole.
std::string target_in_name(const std::string& name) {
  const size_t start = name.rfind("gfx");
  if (start == std::string::npos) return "";
  const size_t generic = name.find("-generic", start);
  const size_t end = generic != std::string::npos ? generic + 8 : name.find_first_not_of("0123456789abcdef", start + 3);
  return end - start < 6 ? "" : name.substr(start, end - start);
}

// The file that the library opens first for a target. Kernels without it are never found.
bool is_blas_index(const std::string& name, const std::string& target) {
  return name.starts_with("TensileLibrary_lazy_" + target) ||
         (name.starts_with("TensileLibrary_" + target) && !name.ends_with(".co"));
}

}  // namespace

std::string_view blas_folder_of(std::string_view path) {
  constexpr std::string_view kLibrary = "/library/";
  const size_t end = path.rfind(kLibrary);
  if (end == std::string_view::npos) return {};
  std::string_view owner = path.substr(0, end);
  // Debian puts the version between the two: rocblas/4.3.0/library.
  const size_t last = owner.find_last_not_of("0123456789.");
  if (last != std::string_view::npos && owner[last] == '/') owner = owner.substr(0, last);
  if (!owner.ends_with("/rocblas") && !owner.ends_with("/hipblaslt")) return {};
  return path.substr(0, end + kLibrary.size() - 1);
}

Strings blas_targets(const Strings& names) {
  Strings indexed;
  Strings named;
  for (const std::string& name : names) {
    const std::string target = target_in_name(name);
    if (target.empty()) continue;
    add_once(named, target);
    if (is_blas_index(base_name(name), target)) add_once(indexed, target);
  }
  // Before ROCm 5.2 one index served every target.
  Strings targets = indexed.empty() ? named : indexed;
  std::ranges::sort(targets, natural_less);
  return targets;
}

std::vector<BlasKernels> find_blas_kernels(const Listing& listing) {
  std::map<std::string, Strings> folders;
  for (const auto& [path, file] : listing) {
    const std::string folder(blas_folder_of(path));
    if (!folder.empty()) folders[folder].push_back(path.substr(folder.size() + 1));
  }
  std::vector<BlasKernels> found;
  for (const auto& [folder, names] : folders) {
    const bool light = contains(folder.substr(parent_path(parent_path(parent_path(folder))).size()), "/hipblaslt/");
    BlasKernels kernels{light ? "hipBLASLt" : "rocBLAS", folder, blas_targets(names)};
    if (!kernels.targets.empty()) found.push_back(std::move(kernels));
  }
  return found;
}

}  // namespace gpuready
