#include "rules/install/packages.hpp"

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/version.hpp"
#include "rules/install/rocm_support.hpp"

namespace gpuready {
namespace {

bool has_amd_repository(const Snapshot& machine) {
  return std::ranges::any_of(machine.install.repositories,
                             [](const Repository& repository) { return contains(repository.url, "/rocm/"); });
}

// These releases package no ROCm that serves today's GPUs.
bool wants_amd_repository(const Snapshot& machine) {
  return !has_amd_repository(machine) &&
         has(Strings{"bullseye", "bookworm", "focal", "jammy"}, machine.system.os_codename);
}

Fix install_rocm_fix(const Snapshot& machine, std::string text, const char* amd_name, const Packages& distributions) {
  if (wants_amd_repository(machine)) text += " Add AMD's repository, repo.radeon.com, first.";
  const bool from_amd = has_amd_repository(machine) || wants_amd_repository(machine);
  return install_fix(machine.system, std::move(text),
                     from_amd ? Packages{amd_name, amd_name, amd_name, amd_name} : distributions);
}

// Ubuntu names NVIDIA's packages for the driver's branch.
std::string nvidia_apt_package(const Snapshot& machine, const char* ubuntu_stem, const char* debian_name) {
  const Version driver(machine.drivers.nvidia.module_version);
  if (!contains(machine.system.os_id + machine.system.os_like, "ubuntu")) return debian_name;
  return driver.known() ? format("{}-{}", ubuntu_stem, driver.part(0)) : "";
}

Fix nvidia_capability_fix(const char* capabilities) {
  return {.text = format("NVIDIA's libraries come from the host: start the container with `gpuready run`, or with "
                         "-e NVIDIA_DRIVER_CAPABILITIES={}.",
                         capabilities)};
}

// /opt/rocm follows upgrades, which remove the folder of the release before.
std::string lasting_path(const Snapshot& machine, const std::string& path) {
  for (const RocmInstall& install : machine.install.rocm) {
    if (install.is_default && path.starts_with(install.root + '/'))
      return "/opt/rocm" + path.substr(install.root.size());
  }
  return path;
}

// What one user can write, or what is one environment's, must not reach every program of the machine.
bool belongs_to_system(const std::string& folder) {
  const bool in_system_tree = starts_with_any(folder + '/', {"/opt/", "/usr/", "/lib/", "/lib64/"});
  return in_system_tree && !contains(folder, "conda") && !contains(folder, "-packages/") && !contains(folder, "/..") &&
         folder == printable(folder);
}

Packages icd_packages(const Snapshot& machine, std::string_view kind) {
  if (kind == "rusticl") return {"mesa-opencl-icd", "mesa-libOpenCL", "opencl-mesa", "Mesa-libRusticlOpenCL"};
  if (kind == "intel") return {"intel-opencl-icd", "intel-opencl", "intel-compute-runtime", "intel-opencl"};
  if (kind == "intel-legacy") return {"intel-opencl-icd-legacy1"};
  if (kind == "pocl") return {"pocl-opencl-icd", "pocl", "pocl", "pocl"};
  if (kind != "nvidia") return {};
  return {nvidia_apt_package(machine, "libnvidia-compute", "nvidia-opencl-icd"), "xorg-x11-drv-nvidia-cuda",
          "opencl-nvidia", "nvidia-compute-G06"};
}

}  // namespace

Fix install_hip_fix(const Snapshot& machine, std::string text) {
  return install_rocm_fix(machine, std::move(text), "rocm-hip-runtime",
                          {"libamdhip64-dev", "rocm-hip", "rocm-hip-runtime", "rocm-hip"});
}

Fix install_icd_fix(const Snapshot& machine, std::string_view kind, std::string text) {
  if (kind == "nvidia" && machine.in_container()) return nvidia_capability_fix("compute,utility");
  if (kind == "rocm") {
    return install_rocm_fix(machine, std::move(text), "rocm-opencl-runtime",
                            {"rocm-opencl-icd", "rocm-opencl", "rocm-opencl-runtime", "rocm-opencl"});
  }
  return install_fix(machine.system, std::move(text), icd_packages(machine, kind));
}

Fix install_opencl_fix(const Snapshot& machine, const Gpu& gpu) {
  if (gpu.vendor == "amd" && !is_before_vega(gpu.target)) {
    return install_icd_fix(machine, "rocm", "Install ROCm's OpenCL driver.");
  }
  if (gpu.vendor == "intel") return install_icd_fix(machine, "intel", "Install Intel's compute runtime.");
  if (gpu.driver == "nvidia")
    return install_icd_fix(machine, "nvidia", "Install the NVIDIA driver's compute libraries.");
  if (mesa_driver(gpu).empty()) return {.text = "Install the OpenCL library from the board vendor's support package."};
  return install_icd_fix(machine, "rusticl",
                         format("Install Mesa's rusticl, and set RUSTICL_ENABLE={}.", mesa_driver(gpu)));
}

Fix install_vulkan_fix(const Snapshot& machine, const Gpu& gpu) {
  if (gpu.driver == "nvidia" && machine.in_container()) return nvidia_capability_fix("graphics,compute,utility");
  if (gpu.driver == "nvidia") {
    return install_fix(machine.system, "Install the NVIDIA driver's graphics libraries.",
                       {nvidia_apt_package(machine, "libnvidia-gl", "nvidia-vulkan-icd"), "xorg-x11-drv-nvidia-libs",
                        "nvidia-utils", "nvidia-gl-G06"});
  }
  const std::string name = gpu.vendor == "amd" ? "radeon" : (gpu.vendor == "nvidia" ? "nouveau" : gpu.vendor);
  return install_fix(machine.system, "Install Mesa's Vulkan driver.",
                     {"mesa-vulkan-drivers", "mesa-vulkan-drivers", "vulkan-" + name, "libvulkan_" + name});
}

Fix install_library_fix(const System& system, const std::string& soname) {
  struct Provider {
    std::string_view soname;
    const char* apt;
    const char* pacman;
  };
  static constexpr Provider kProviders[] = {{"libnuma.so.1", "libnuma1", "numactl"},
                                            {"libelf.so.1", "libelf1", "libelf"},
                                            {"libdrm.so.2", "libdrm2", "libdrm"},
                                            {"libdrm_amdgpu.so.1", "libdrm-amdgpu1", "libdrm"},
                                            {"libtinfo.so.6", "libtinfo6", "ncurses"},
                                            {"libtinfo.so.5", "libtinfo5", ""},
                                            {"libncurses.so.6", "libncurses6", "ncurses"},
                                            {"libxml2.so.2", "libxml2", "libxml2-legacy"},
                                            {"libexpat.so.1", "libexpat1", "expat"},
                                            {"libvulkan.so.1", "libvulkan1", "vulkan-icd-loader"},
                                            {"libz.so.1", "zlib1g", "zlib"},
                                            {"libzstd.so.1", "libzstd1", "zstd"},
                                            {"libstdc++.so.6", "libstdc++6", "gcc-libs"},
                                            {"libgcc_s.so.1", "libgcc-s1", "gcc-libs"},
                                            {"libatomic.so.1", "libatomic1", "gcc-libs"},
                                            {"libgomp.so.1", "libgomp1", "gcc-libs"},
                                            {"libEGL.so.1", "libegl1", "libglvnd"},
                                            {"libGLdispatch.so.0", "libglvnd0", "libglvnd"},
                                            {"libGL.so.1", "libgl1", "libglvnd"},
                                            {"libXext.so.6", "libxext6", "libxext"},
                                            {"libX11.so.6", "libx11-6", "libx11"},
                                            {"libxcb.so.1", "libxcb1", "libxcb"},
                                            {"libwayland-client.so.0", "libwayland-client0", "wayland"},
                                            {"libigdgmm.so.12", "libigdgmm12", "intel-gmmlib"},
                                            {"libOpenCL.so.1", "ocl-icd-libopencl1", "ocl-icd"},
                                            {"libze_loader.so.1", "libze1", "level-zero-loader"}};
  const std::string text = format("Install the package that holds {}.", soname);
  const PackageManager manager = package_manager(system);
  // rpm installs by soname.
  if (manager == PackageManager::Dnf || manager == PackageManager::Zypper) {
    return {text, {"sudo", manager == PackageManager::Dnf ? "dnf" : "zypper", "install", soname + "()(64bit)"}};
  }
  const auto* known = std::ranges::find(kProviders, soname, &Provider::soname);
  if (known != std::end(kProviders) && (manager != PackageManager::Pacman || *known->pacman != 0)) {
    return install_fix(system, text, {known->apt, "", known->pacman, ""});
  }
  if (manager == PackageManager::Unknown) return {text};
  return {format("Find the package that holds {}, and install it. If there is none, the library that needs it was "
                 "built for another release of this system.",
                 soname),
          manager == PackageManager::Apt ? Strings{"apt-file", "search", soname} : Strings{"pacman", "-F", soname}};
}

Fix register_icd_fix(const Snapshot& machine, std::string text, const std::string& file, const std::string& library) {
  Fix fix = write_file_fix(std::move(text), file, {lasting_path(machine, library)});
  if (contains(library, "/") && !belongs_to_system(parent_path(library))) fix.repair.reset();
  return fix;
}

Fix linker_path_fix(const Snapshot& machine, const std::string& library) {
  const std::string folder = parent_path(lasting_path(machine, library));
  if (!belongs_to_system(folder)) {
    const std::string now = lookup(machine.subject.environment, "LD_LIBRARY_PATH");
    return export_fix(format("Put {} on the search path.", folder), "LD_LIBRARY_PATH",
                      now.empty() ? folder : format("{}:{}", now, folder));
  }
  return write_file_fix(format("Put {} on the linker's path.", folder),
                        format("/etc/ld.so.conf.d/gpuready{}.conf", replace_all(folder, "/", "-")), {folder});
}

Fix off_search_path_fix(const Snapshot& machine, std::string text, const std::string& folder) {
  Strings folders = split(lookup(machine.subject.environment, "LD_LIBRARY_PATH"), ':');
  const auto names_it = [&](const std::string& item) { return item == folder || item == folder + '/'; };
  if (std::erase_if(folders, names_it) == 0) return {std::move(text)};
  if (folders.empty()) return unset_fix(std::move(text), {"LD_LIBRARY_PATH"});
  return export_fix(std::move(text), "LD_LIBRARY_PATH", join(folders, ":"));
}

std::string mesa_driver(const Gpu& gpu) {
  static const StringMap kByKernelDriver = {{"amdgpu", "radeonsi"},  {"radeon", "radeonsi"}, {"i915", "iris"},
                                            {"xe", "iris"},          {"nouveau", "nouveau"}, {"panfrost", "panfrost"},
                                            {"panthor", "panfrost"}, {"asahi", "asahi"},     {"adreno", "freedreno"},
                                            {"msm", "freedreno"}};
  return lookup(kByKernelDriver, gpu.driver);
}

}  // namespace gpuready
