// CUDA's driver library, and the loaders of OpenCL, Vulkan and Level Zero.

#include "base/files.hpp"
#include "probe/sections/runtimes/finder.hpp"

namespace gpuready {

bool is_cuda_stub(const std::string& path) { return contains(path, "/stubs/") || contains(real_path(path), "/stubs/"); }

std::optional<Runtime> find_cuda(Finder& finder) {
  Runtime cuda{.name = Api::Cuda, .source = "linker path"};
  Strings paths = finder.search.find_all("libcuda.so.1");
  std::erase_if(paths, is_cuda_stub);
  if (paths.empty() && finder.has_gpu(Vendor::Nvidia)) {
    cuda.source = "driver folder";
    for (const std::string& folder : nvidia_folders()) {
      if (finder.search.is_candidate(folder + "/libcuda.so.1")) paths.push_back(folder + "/libcuda.so.1");
    }
  }
  if (paths.empty()) return std::nullopt;
  cuda.path = paths.front();
  // WSL's and Jetson's copies end in "1.1", which is no driver's version.
  if (const std::string version = version_suffix(cuda.path); version.find('.') >= 3 && contains(version, ".")) {
    cuda.version = version;
  }
  if (finder.has_gpu(Vendor::Nvidia)) cuda.problems = finder.inspect(cuda.path, {parent_path(cuda.path)}).problems;
  return cuda;
}

std::optional<Runtime> find_loader(Finder& finder, Api api) {
  const std::string name = api == Api::OpenCl   ? "libOpenCL.so.1"
                           : api == Api::Vulkan ? "libvulkan.so.1"
                                                : "libze_loader.so.1";
  Runtime loader{.name = api, .path = finder.search.find(name), .source = "linker path"};
  if (loader.path.empty()) {
    Strings roots = finder.variable_list("CONDA_PREFIX");
    if (api == Api::OpenCl) append(roots, finder.rocm_roots());
    append(roots, {"/run/opengl-driver", "/run/current-system/sw"});
    for (std::string& root : roots) root += "/lib";
    loader.path = finder.find_in(name, roots);
    loader.source = "driver folder";
  }
  // The vendors of boards ship the whole driver under the loader's name, some with no version.
  if (loader.path.empty() && api == Api::OpenCl) loader.path = finder.search.find("libOpenCL.so");
  if (loader.path.empty()) return std::nullopt;
  if (api != Api::OpenCl) loader.version = version_suffix(loader.path);
  return loader;
}

}  // namespace gpuready
