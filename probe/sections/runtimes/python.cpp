#include "probe/sections/runtimes/python.hpp"

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/version.hpp"
#include "knowledge/programs.hpp"
#include "probe/hip_folder.hpp"

namespace gpuready {
namespace {

constexpr const char* kLibstdcxx = "libstdc++.so.6";
constexpr size_t kMostPythonProblems = 8;

struct Environments {
  std::string virtual_prefix;
  std::string conda_prefix;
};

Environments active_environments(const Finder& finder) {
  Environments active{finder.variable("VIRTUAL_ENV"), finder.variable("CONDA_PREFIX")};
  // Images activate an environment by PATH alone.
  for (const std::string& folder : finder.variable_list("PATH")) {
    if (!active.virtual_prefix.empty() || !active.conda_prefix.empty()) break;
    const std::string prefix = parent_path(folder);
    if (prefix == "/" || prefix == "/usr" || prefix == "/usr/local" || !folder.ends_with("/bin")) continue;
    if (exists(prefix + "/pyvenv.cfg")) active.virtual_prefix = prefix;
    if (exists(prefix + "/conda-meta")) active.conda_prefix = prefix;
  }
  return active;
}

// A virtual environment runs the interpreter that it was made from, whichever conda environment is active.
std::string interpreter_prefix(const Environments& active) {
  if (active.virtual_prefix.empty()) return active.conda_prefix;
  for (const std::string& line : lines(read_regular_file(active.virtual_prefix + "/pyvenv.cfg", 65536).value_or(""))) {
    const size_t equals = line.find('=');
    if (equals == std::string::npos || lower(trim(line.substr(0, equals))) != "home") continue;
    const std::string prefix = parent_path(trim(line.substr(equals + 1)));
    return exists(prefix + "/conda-meta") || prefix == active.conda_prefix ? prefix : "";
  }
  return active.conda_prefix;
}

Strings libraries_that_python_loads(Finder& finder, const std::vector<Icd>& icds) {
  Strings libraries;
  for (const Icd& icd : icds) {
    if (!icd.path.empty() && finder.has_gpu(icd.vendor)) libraries.push_back(icd.path);
  }
  if (!finder.has_gpu(Vendor::Amd)) return libraries;
  Strings folders;
  for (const PackageFolder& packages : python_package_folders(finder)) {
    append(folders, {packages.path + "/torch/lib", packages.path + "/_rocm_sdk_core/lib"});
  }
  Strings roots = finder.variable_list("ROCM_PATH");
  append(roots, finder.rocm_roots());
  if (!roots.empty()) folders.push_back(roots.front() + "/lib");
  for (const std::string& folder : folders) {
    append(libraries, hip_libraries_at(folder));
    append(libraries, rocm_companions(folder));
  }
  if (roots.empty()) append(libraries, finder.search.find_by_prefix("libamdhip64.so"));
  return libraries;
}

// Programs load what other packages bring, often by importing torch first.
Strings folders_of_other_packages(const Finder& finder, const std::string& packages) {
  Strings folders;
  for (const char* pattern : {"/torch/lib", "/nvidia/*/lib", "/_rocm_sdk_*/lib"}) {
    append(folders, glob_paths(glob_escape(packages) + pattern));
  }
  for (const std::string& prefix : finder.variable_list("CONDA_PREFIX")) folders.push_back(prefix + "/lib");
  return folders;
}

std::vector<LoadProblem> missing_for_library(Finder& finder, const std::string& packages,
                                             const FrameworkLibrary& library) {
  if (!finder.has_gpu(library.vendor)) return {};
  const Strings paths = glob_paths(format("{}/{}", glob_escape(packages), library.pattern));
  if (paths.empty()) return {};
  std::vector<LoadProblem> problems =
      finder.inspect(paths.back(), folders_of_other_packages(finder, packages)).problems;
  std::erase_if(problems, [&](const LoadProblem& problem) {
    const auto names_it = [&](const std::string& start) { return problem.name.starts_with(start); };
    return problem.fault != LoadFault::LibraryMissing || problem.object != paths.back() ||
           std::ranges::none_of(words(library.needs), names_it);
  });
  problems.resize(std::min(problems.size(), kMostPythonProblems));
  return problems;
}

// TensorFlow opens CUDA by name at run time, and goes on with the CPU if that fails.
std::optional<LoadProblem> cuda_missing_for_tensorflow(Finder& finder, const std::string& packages) {
  if (!finder.has_gpu(Vendor::Nvidia)) return std::nullopt;
  const std::string root = packages + "/tensorflow";
  const std::string info = read_regular_file(root + "/python/platform/build_info.py", size_t{64} << 10).value_or("");
  const size_t key = info.find("'cuda_version'");
  if (key == std::string::npos || !contains(info, "'is_cuda_build', True")) return std::nullopt;
  const uint64_t major = Version(info.substr(key, 32)).part(0);
  if (major < 11) return std::nullopt;
  const std::string name = major == 11 ? "libcudart.so.11.0" : format("libcudart.so.{}", major);
  if (!finder.find_in(name, folders_of_other_packages(finder, packages)).empty()) return std::nullopt;
  return LoadProblem{.object = root, .name = name, .elsewhere = finder.elsewhere(name)};
}

}  // namespace

std::vector<PackageFolder> python_package_folders(const Finder& finder) {
  std::vector<PackageFolder> folders;
  const auto add = [&](const std::string& prefix, const char* source) {
    if (prefix.empty()) return;
    for (const std::string& folder : glob_paths(glob_escape(prefix) + "/lib/python3*/*-packages")) {
      folders.push_back({folder, source});
    }
  };
  const Environments active = active_environments(finder);
  add(active.virtual_prefix, "virtual environment");
  add(active.conda_prefix, "conda environment");
  if (folders.empty()) {
    const std::string& home = finder.machine.subject.home.text;
    add(home.empty() ? "" : home + "/.local", "Python packages");
    add("/usr/local", "Python packages");
  }
  for (const std::string& folder : finder.variable_list("PYTHONPATH")) folders.push_back({folder, "PYTHONPATH"});
  return folders;
}

std::vector<LoadProblem> find_python_problems(Finder& finder, const std::vector<Icd>& icds) {
  const std::string prefix = interpreter_prefix(active_environments(finder));
  const std::string bundled = prefix + "/lib/" + kLibstdcxx;
  if (prefix.empty() || !finder.search.is_candidate(bundled) || finder.preloaded().contains(kLibstdcxx)) return {};
  for (const std::string& library : libraries_that_python_loads(finder, icds)) {
    std::vector<LoadProblem> problems = finder.search.closure(library, {{kLibstdcxx, bundled}}).problems;
    std::erase_if(problems, [&](const LoadProblem& problem) { return problem.provider != bundled; });
    problems.resize(std::min(problems.size(), kMostPythonProblems));
    if (!problems.empty()) return problems;
  }
  return {};
}

std::vector<LoadProblem> find_framework_problems(Finder& finder) {
  for (const PackageFolder& packages : python_package_folders(finder)) {
    for (const FrameworkLibrary& library : framework_libraries()) {
      if (auto problems = missing_for_library(finder, packages.path, library); !problems.empty()) return problems;
    }
    if (auto problem = cuda_missing_for_tensorflow(finder, packages.path)) return {std::move(*problem)};
  }
  return {};
}

}  // namespace gpuready
