// The user-space half of drivers that must match the host's kernel module.

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "probe/library_search.hpp"
#include "probe/sections/containers/readers.hpp"

namespace gpuready {
namespace {

using Use = DriverFileUse;

// From libnvidia-container's lists (src/nvc_info.c). A soname that ends in a dot takes the driver's version.
constexpr std::pair<std::string_view, Use> kNvidiaDriverLibraries[] = {
    {"libcuda.so.1", Use::Compute},
    {"libnvidia-ptxjitcompiler.so.1", Use::Compute},
    {"libnvidia-nvvm.so.4", Use::Compute},
    {"libnvidia-nvvm70.so.4", Use::Compute},
    {"libnvidia-gpucomp.so.", Use::Compute},
    {"libnvidia-fatbinaryloader.so.", Use::Compute},
    {"libnvidia-tileiras.so.", Use::Compute},
    {"libnvidia-compiler.so.", Use::Compute},
    {"libnvidia-opencl.so.1", Use::Compute},
    {"libnvidia-ml.so.1", Use::Monitoring},
    {"libnvcuvid.so.1", Use::Video},
    {"libnvidia-encode.so.1", Use::Video},
    {"libnvidia-opticalflow.so.1", Use::Video},
    {"libcudadebugger.so.1", Use::Debug},
};

// LD_LIBRARY_PATH is not followed: it leads to a toolkit's stubs as often as to the driver.
std::string find_libcuda() {
  LibrarySearch search;
  Strings found = search.find_by_prefix("libcuda.so.");
  if (std::string uncached = search.find("libcuda.so.1"); !uncached.empty()) found.push_back(std::move(uncached));
  for (const char* folder : {"/usr/local/nvidia/lib64", "/run/opengl-driver/lib", "/run/nvidia/driver/usr/lib/*-gnu"}) {
    append(found, glob_paths(format("{}/libcuda.so.*", folder)));
  }
  const std::string module = read_attribute("/sys/module/nvidia/version").value_or("");
  for (const std::string& path : found) {
    if (real_path(path).ends_with(".so." + module)) return path;
  }
  return found.empty() ? "" : found.front();
}

std::string first_existing(const Strings& paths) {
  const auto found = std::ranges::find_if(paths, [](const std::string& path) { return !real_path(path).empty(); });
  return found == paths.end() ? "" : *found;
}

void add_driver_file(std::vector<DriverFile>& files, const DriverFile& file) {
  if (!file.path.empty() && !real_path(file.path).empty()) files.push_back(file);
}

// Adds a file at the same path inside as outside.
void add_in_place(std::vector<DriverFile>& files, Vendor vendor, const std::string& path) {
  add_driver_file(files, {vendor, path, path});
}

void add_nvidia_files(std::vector<DriverFile>& files) {
  const std::string libcuda = find_libcuda();
  if (libcuda.empty()) return;
  const std::string real = real_path(libcuda);
  const std::string version = real.substr(std::min(real.rfind(".so."), real.size() - 4) + 4);
  for (const auto& [written, use] : kNvidiaDriverLibraries) {
    const std::string soname = written.ends_with('.') ? format("{}{}", written, version) : std::string(written);
    const std::string versioned = format("{}.so.{}", written.substr(0, written.find(".so.")), version);
    // The soname's link comes first, since it outlasts an upgrade of the driver.
    const Strings places{parent_path(libcuda) + '/' + soname, parent_path(real) + '/' + soname,
                         parent_path(real) + '/' + versioned};
    add_driver_file(files, {Vendor::Nvidia, first_existing(places), soname, use});
  }
  const std::string smi = find_program("nvidia-smi").value_or(parent_path(parent_path(real)) + "/bin/nvidia-smi");
  add_driver_file(files, {Vendor::Nvidia, smi, "/usr/bin/nvidia-smi", Use::Monitoring});
  if (std::ranges::find(files, "libnvidia-opencl.so.1", &DriverFile::name) == files.end()) return;
  // A host can have the library and no file that registers it, so one is shipped.
  const std::string icd = "/etc/OpenCL/vendors/nvidia.icd";
  const bool usable = trim(read_regular_file(icd).value_or("")) == "libnvidia-opencl.so.1";
  add_driver_file(
      files, {Vendor::Nvidia, usable ? icd : helper_path("nvidia.icd").value_or(""), icd, Use::OpenClRegistration});
}

void add_wsl_files(std::vector<DriverFile>& files) {
  for (const char* name : {"libdxcore.so", "libd3d12.so", "libd3d12core.so"}) {
    add_driver_file(files, {Vendor::Wsl, format("/usr/lib/wsl/lib/{}", name), name});
  }
  add_in_place(files, Vendor::Wsl, "/usr/lib/wsl/drivers");
  add_driver_file(files, {Vendor::Nvidia, "/usr/lib/wsl/lib/libcuda.so.1", "libcuda.so.1"});
  add_driver_file(files, {Vendor::Nvidia, "/usr/lib/wsl/lib/libnvidia-ml.so.1", "libnvidia-ml.so.1", Use::Monitoring});
  add_driver_file(files, {Vendor::Nvidia, "/usr/lib/wsl/lib/nvidia-smi", "/usr/bin/nvidia-smi", Use::Monitoring});
  if (exists("/opt/rocm/lib/librocdxg.so")) {
    add_driver_file(files, {Vendor::Amd, "/opt/rocm/lib/librocdxg.so", "librocdxg.so"});
  } else {
    // Before librocdxg, WSL had a build of the HSA runtime of its own.
    add_in_place(files, Vendor::Amd, "/opt/rocm/lib/libhsa-runtime64.so.1");
  }
}

void add_mali_files(std::vector<DriverFile>& files) {
  LibrarySearch search;
  for (const std::string& icd : glob_paths("/etc/OpenCL/vendors/*[Mm]ali*.icd")) {
    const std::string library = trim(join(lines(read_regular_file(icd).value_or("")), ""));
    const std::string path = library.empty() ? "" : search.find(library);
    add_driver_file(files, {Vendor::Arm, path, library});
    if (!path.empty()) files.push_back({Vendor::Arm, icd, icd, Use::OpenClRegistration});
  }
  if (!std::ranges::any_of(files, [](const DriverFile& file) { return file.name == "libmali.so.1"; })) {
    add_driver_file(files, {Vendor::Arm, search.find("libmali.so.1"), "libmali.so.1"});
  }
  // The library loads the firmware itself, from the container's own root.
  add_in_place(files, Vendor::Arm, "/lib/firmware/mali_csffw.bin");
}

}  // namespace

std::vector<DriverFile> read_driver_files(const Snapshot& known) {
  std::vector<DriverFile> files;
  if (known.system.wsl) {
    add_wsl_files(files);
  } else if (exists("/etc/nv_tegra_release")) {
    // Jetson's libraries are many, and need one another.
    add_in_place(files, Vendor::Nvidia,
                 first_existing({"/usr/lib/aarch64-linux-gnu/nvidia", "/usr/lib/aarch64-linux-gnu/tegra"}));
  } else if (!known.bound_gpus(Vendor::Nvidia).empty()) {
    add_nvidia_files(files);
  }
  if (exists("/dev/mali0")) add_mali_files(files);
  if (count_cards(known.bound_gpus(Vendor::Intel)) > 1) add_in_place(files, Vendor::Intel, "/dev/dri/by-path");
  return files;
}

NvidiaToolkit read_nvidia_toolkit(Snapshot& out) {
  const Document settings = read_toml_file("/etc/nvidia-container-runtime/config.toml", out);
  return {.hook = find_program("nvidia-container-runtime-hook").value_or(""),
          .mode = settings["nvidia-container-runtime"]["mode"].text,
          .no_cgroups = settings["nvidia-container-cli"]["no-cgroups"].is_true(),
          .char_links = exists("/dev/char/195:255")};
}

}  // namespace gpuready
