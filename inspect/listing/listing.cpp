#include "inspect/listing/listing.hpp"

#include <fnmatch.h>

#include "base/files.hpp"
#include "base/format.hpp"
#include "inspect/listing/blas.hpp"
#include "inspect/listing/frameworks.hpp"

namespace gpuready {
namespace {

constexpr size_t kMostProblemsKept = 100;

bool is_hsa_runtime(const std::string& path) {
  return base_name(path).starts_with("libhsa-runtime64") && !path.ends_with('~') && !path.ends_with(".bak");
}

bool is_plain_data(std::string_view path) {
  static const Strings kEndings =
      words(".py .pyc .pyi .h .hpp .cuh .c .cpp .txt .json .cmake .html .md .png .mo .debug");
  return std::ranges::any_of(kEndings, [&](const std::string& ending) { return path.ends_with(ending); });
}

void add_packed_targets(GpuBinary& binary, const std::vector<const GpuBinary*>& packs) {
  for (const std::string& reference : binary.kernel_packs) {
    const std::string pattern = kernel_pack_pattern(binary.path, reference);
    for (const GpuBinary* pack : packs) {
      if (::fnmatch(pattern.c_str(), pack->path.c_str(), FNM_PATHNAME) != 0) continue;
      for (const std::string& target : pack->targets) add_once(binary.targets, target);
    }
  }
}

bool has_own_code(const GpuBinary& binary) { return !binary.targets.empty() || !binary.kernel_packs.empty(); }

// Bare code comes as one file for each target, so its files count as one.
GpuBinary merged(const std::vector<const GpuBinary*>& files) {
  GpuBinary all = *files.front();
  for (const GpuBinary* file : files) {
    while (file->path != all.path && all.path != "/" && !file->path.starts_with(all.path + '/')) {
      all.path = parent_path(all.path);
    }
    for (const std::string& target : file->targets) add_once(all.targets, target);
  }
  std::ranges::sort(all.targets, natural_less);
  return all;
}

}  // namespace

Interest interest_in(std::string_view path) {
  if (!blas_folder_of(path).empty() || is_package_record(path)) return Interest::Name;
  if (is_framework_settings(path)) return Interest::Text;
  return is_plain_data(path) ? Interest::None : Interest::Content;
}

ListedFile read_listed_file(const Bytes& bytes, const std::string& path, const ReadDepth& depth) try {
  if (is_framework_settings(path)) return {.text = bytes.read_some(0, kLongestSettings)};
  auto code = read_gpu_file(bytes, path, depth);
  if (!code) return {.problem = code.error().message};
  return {.code = std::move(*code),
          .needs_kfd = is_hsa_runtime(path) && bytes.find_texts({"/dev/dxg", "libdxcore", "librocdxg"}).empty()};
} catch (const Unreadable& damage) {
  return {.problem = format("{}: {}", path, damage.what())};
}

bool says_something(const std::string& path, const ListedFile& file) {
  return file.code.kind != GpuFileKind::Other || !file.problem.empty() || file.needs_kfd ||
         interest_in(path) != Interest::Content || is_framework_library(path);
}

std::string normal_path(std::string_view path) {
  Strings steps;
  for (std::string& step : split(path, '/')) {
    if (step == ".." && !steps.empty()) steps.pop_back();
    if (!step.empty() && step != "." && step != "..") steps.push_back(std::move(step));
  }
  return '/' + join(steps, "/");
}

std::string kernel_pack_pattern(const std::string& library, const std::string& reference) {
  const std::string path = reference.starts_with('/') ? reference : format("{}/{}", parent_path(library), reference);
  return replace_all(glob_escape(normal_path(path)), "@GFXARCH@", "*");
}

Build describe_build(const Listing& listing, std::string path, BuildKind kind) {
  Build build{.path = std::move(path), .kind = kind};
  std::vector<const GpuBinary*> bare;
  bool has_host_code = false;
  for (const auto& [name, file] : listing) {
    if (!file.problem.empty() && build.unread.size() < kMostProblemsKept) build.unread.push_back(file.problem);
    const GpuBinary& binary = file.code.binary;
    const bool host = file.code.kind == GpuFileKind::Host;
    if (host && (has_own_code(binary) || !binary.runtimes.empty())) build.binaries.push_back(binary);
    if (!host && !binary.targets.empty()) bare.push_back(&binary);
    has_host_code = has_host_code || host;
    build.open_ended = build.open_ended || file.code.loads_plugins;
  }
  build.open_ended = build.open_ended || !has_host_code;
  for (GpuBinary& binary : build.binaries) {
    add_packed_targets(binary, bare);
    binary.essential = kind == BuildKind::Image && is_framework_library(binary.path);
  }
  // Beside libraries with code of their own, bare code is a set of tuned extras.
  if (!bare.empty() && std::ranges::none_of(build.binaries, has_own_code)) build.binaries.push_back(merged(bare));
  build.blas = find_blas_kernels(listing);
  build.frameworks = find_frameworks(listing);
  return build;
}

}  // namespace gpuready
