// The frameworks and BLAS libraries that the subject's programs would load. No folder tree is walked.

#include "base/files.hpp"
#include "base/format.hpp"
#include "inspect/listing/blas.hpp"
#include "inspect/listing/disk.hpp"
#include "inspect/listing/frameworks.hpp"
#include "knowledge/amd_targets.hpp"
#include "probe/section.hpp"
#include "probe/sections/runtimes/python.hpp"

namespace gpuready {
namespace {

constexpr size_t kContainersSampled = 16;

void add_matches(DiskListing& disk, const std::string& folder, const Strings& patterns) {
  for (const std::string& pattern : patterns) {
    for (const std::string& path : glob_paths(format("{}/{}", glob_escape(folder), pattern))) disk.add_file(path);
  }
}

void add_both_blas(DiskListing& disk, const std::string& library_folder) {
  for (const char* name : {"rocblas", "hipblaslt"}) disk.add_blas(library_folder, name);
}

// Says whether the folder has a framework.
bool add_python_packages(DiskListing& disk, const Finder& finder, const std::string& packages) {
  const Strings names = list_directory(packages).value_or({});
  bool found = has(names, "torch") || has(names, "tensorflow");
  for (const std::string& name : names) {
    const std::string record = format("{}/{}/METADATA", packages, name);
    if (name.starts_with("_rocm_sdk_libraries")) add_both_blas(disk, format("{}/{}/lib", packages, name));
    if (!is_package_record(record)) continue;
    disk.add_file(record);
    found = true;
  }
  if (!found) return false;
  add_matches(disk, packages,
              {"torch/version.py", "torch/lib/libtorch_hip.so", "torch/lib/libtorch_cuda.so",
               "torch/lib/libtorch_xpu.so", "tensorflow/python/platform/build_info.py",
               "tensorflow/libtensorflow_cc.so*", "onnxruntime/capi/libonnxruntime_providers_*.so"});
  if (finder.machine.system.wsl) add_matches(disk, packages, {"torch/lib/libhsa-runtime64*"});
  if (finder.has_gpu(Vendor::Amd)) add_both_blas(disk, packages + "/torch/lib");
  return true;
}

// An image's entrypoint often activates an environment that its variables do not name.
Strings image_package_folders() {
  Strings folders;
  for (const char* prefix : {"/usr/local", "/usr", "/opt/*", "/opt/*/envs/*", "/venv", "/.venv", "/root/*",
                             "/root/.local", "/app/*", "/app/.venv", "/workspace/*", "/workspace/.venv"}) {
    append(folders, glob_paths(format("{}/lib*/python3*/*-packages", prefix)));
  }
  return folders;
}

// The folder of the librocblas that programs outside Python would get.
std::string system_blas_folder(Finder& finder, const std::string& rocm_path) {
  Strings folders;
  if (!rocm_path.empty()) folders = {rocm_path + "/lib", rocm_path};
  for (const std::string& library : finder.search.find_by_prefix("librocblas.so")) {
    folders.push_back(parent_path(real_path(library)));
  }
  for (const Strings& roots :
       {finder.variable_list("ROCM_PATH"), finder.rocm_roots(), finder.variable_list("CONDA_PREFIX")}) {
    for (const std::string& root : roots) folders.push_back(root + "/lib");
  }
  for (const char* ollama : {"/usr/local/lib/ollama/rocm*", "/usr/lib/ollama/rocm*"})
    append(folders, glob_paths(ollama));
  const auto found =
      std::ranges::find_if(folders, [](const std::string& folder) { return is_directory(folder + "/rocblas"); });
  return found == folders.end() ? "" : *found;
}

// This variable replaces the folder of whichever rocBLAS is loaded.
void apply_tensile_path(const Finder& finder, Build& build) {
  const std::string folder = finder.variable("ROCBLAS_TENSILE_LIBPATH");
  const Strings targets = folder.empty() ? Strings{} : blas_targets(list_directory(folder).value_or({}));
  for (BlasKernels& kernels : build.blas) {
    if (kernels.library == "rocBLAS" && !targets.empty()) kernels = {kernels.library, folder, targets};
  }
}

void add_build(const Finder& finder, const DiskListing& disk, const std::string& path, BuildKind kind, Snapshot& out) {
  const bool noticed = kind != BuildKind::Image;
  Listing listing = disk.read({.containers = noticed ? kContainersSampled : SIZE_MAX});
  read_kernel_packs(finder.machine.subject.environment, listing);
  Build build = describe_build(listing, path, kind);
  build.noticed = noticed;
  apply_tensile_path(finder, build);
  for (const std::string& problem : build.unread) out.unchecked.push_back({path, Reason::Malformed, problem});
  if (!build.binaries.empty() || !build.blas.empty() || !build.frameworks.empty()) {
    out.workload.builds.push_back(std::move(build));
  }
}

void read_image(Finder& finder, const std::string& image, const std::string& blas_folder, Snapshot& out) {
  Strings folders;
  for (const auto& [folder, source] : python_package_folders(finder)) folders.push_back(folder);
  append(folders, image_package_folders());
  DiskListing disk;
  for (const std::string& folder : folders) {
    if (add_python_packages(disk, finder, folder)) break;
  }
  add_matches(disk, "/app", {"libggml-hip.so", "libggml-cuda.so"});
  if (!blas_folder.empty()) {
    add_both_blas(disk, blas_folder);
    add_matches(disk, blas_folder, {"libggml-hip.so"});
  }
  add_build(finder, disk, image, BuildKind::Image, out);
}

void read_noticed(Finder& finder, const std::string& blas_folder, Snapshot& out) {
  for (const auto& [folder, source] : python_package_folders(finder)) {
    DiskListing disk;
    if (!add_python_packages(disk, finder, folder)) continue;
    add_build(finder, disk, folder, BuildKind::Environment, out);
    break;
  }
  if (blas_folder.empty()) return;
  DiskListing disk;
  add_both_blas(disk, blas_folder);
  add_build(finder, disk, blas_folder, BuildKind::Installation, out);
}

void read_code_features(const Snapshot& machine, WorkloadFacts& facts) {
  constexpr uint64_t kSramEccCapability = 0x04000000;
  for (const Gpu* gpu : machine.bound_gpus(Vendor::Amd)) {
    const SramEcc sram_ecc = amd_target(gpu->target).sram_ecc;
    if (sram_ecc == SramEcc::Always) facts.sram_ecc[gpu->card()] = true;
    if (sram_ecc != SramEcc::Optional || !gpu->kfd_node) continue;
    const Strings properties =
        words(read_file(format("/sys/class/kfd/kfd/topology/nodes/{}/properties", *gpu->kfd_node)).value_or(""));
    const auto name = std::ranges::find(properties, "capability");
    if (properties.end() - name < 2) continue;
    facts.sram_ecc[gpu->card()] = (parse_unsigned(name[1]).value_or(0) & kSramEccCapability) != 0;
  }
  facts.xnack_by_default = read_number("/sys/module/amdgpu/parameters/noretry") == 0;
}

void read_workload(const ProbeInput& in, Snapshot& out) {
  if (in.known.gpus.empty()) return;
  read_code_features(in.known, out.workload);
  Finder finder(in.known);
  const std::string blas_folder = finder.has_gpu(Vendor::Amd) ? system_blas_folder(finder, in.request.rocm_path) : "";
  if (const auto image = in.request.settings.find(kInspectImageSetting); image != in.request.settings.end()) {
    read_image(finder, image->second, blas_folder, out);
  } else {
    read_noticed(finder, blas_folder, out);
  }
}

const Section kWorkloadSection("workload", {"workload"}, read_workload, Section::Rights::Subject);

}  // namespace
}  // namespace gpuready
