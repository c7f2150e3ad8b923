#include "base/files.hpp"
#include "probe/section.hpp"
#include "probe/sections/runtimes/opencl.hpp"
#include "probe/sections/runtimes/vulkan.hpp"

namespace gpuready {
namespace {

// Drivers for GPUs that are not here are left alone: Mesa brings a dozen.
void inspect_icds(Finder& finder, std::vector<Icd>& icds) {
  for (Icd& icd : icds) {
    if (icd.path.empty() || !finder.has_gpu(icd.vendor)) continue;
    icd.problems = finder.inspect(icd.path).problems;
    if (icd.kind == IcdKind::Nvidia) icd.version = version_suffix(icd.path);
    if (icd.kind == IcdKind::Rocm) icd.version = rocm_version(parent_path(parent_path(real_path(icd.path))), "");
  }
}

void inspect_vulkan_drivers(Finder& finder, std::vector<VulkanDriver>& drivers) {
  for (VulkanDriver& driver : drivers) {
    if (!driver.active() || !finder.has_gpu(driver.vendor)) continue;
    driver.problems = finder.inspect(driver.path).problems;
    // NVIDIA's driver opens GLVND's libEGL while it starts, and offers no device without it.
    if (driver.kind == IcdKind::Nvidia && finder.machine.in_container() && finder.search.find("libEGL.so.1").empty()) {
      driver.problems.push_back({LoadFault::LibraryMissing, driver.path, "libEGL.so.1"});
    }
  }
}

void read_runtimes(const ProbeInput& in, Snapshot& out) {
  Finder finder(in.known);
  out.runtimes = find_hip(finder, in.request.rocm_path);
  const std::optional<Runtime> opencl = find_loader(finder, Api::OpenCl);
  for (const auto& runtime :
       {find_cuda(finder), opencl, find_loader(finder, Api::Vulkan), find_loader(finder, Api::LevelZero)}) {
    if (runtime) out.runtimes.push_back(*runtime);
  }
  out.icds = find_icds(finder, describe_opencl_loader(opencl ? opencl->path : ""));
  inspect_icds(finder, out.icds);
  out.vulkan_drivers = find_vulkan_drivers(finder);
  inspect_vulkan_drivers(finder, out.vulkan_drivers);
}

const Section kRuntimesSection("runtimes", {"runtimes", "icds", "vulkan_drivers"}, read_runtimes,
                               Section::Rights::Subject);

}  // namespace
}  // namespace gpuready
