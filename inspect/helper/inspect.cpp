#include "inspect/helper/inspect.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/spawn.hpp"
#include "inspect/helper/image.hpp"
#include "inspect/listing/disk.hpp"

namespace gpuready {
namespace {

bool has_gpu_parts(const Build& build) {
  return !build.binaries.empty() || !build.blas.empty() || !build.frameworks.empty();
}

// With nothing else to judge, a file that could not be read is the answer.
Result<Build> unless_unread(Build build) {
  if (!has_gpu_parts(build) && !build.unread.empty()) return Error{format("{}: {}", build.path, build.unread.front())};
  return build;
}

bool is_environment(const std::string& folder) {
  return exists(folder + "/pyvenv.cfg") || exists(folder + "/conda-meta") || folder.ends_with("-packages");
}

Result<Build> inspect_folder(const std::string& folder) {
  const bool environment = is_environment(folder);
  DiskListing disk;
  if (const Status added = disk.add_folder(folder); !added) return added.error();
  Listing listing = disk.read({.texts = !environment});
  read_kernel_packs(current_environment(), listing);
  if (listing.empty() && !environment)
    return Error{folder + ": there is no program, library or GPU code in this folder"};
  Build build = describe_build(listing, folder, environment ? BuildKind::Environment : BuildKind::Folder);
  build.open_ended = build.open_ended || environment;
  return unless_unread(std::move(build));
}

// The vendors' libraries cover many GPUs, which says nothing of the program that links them.
bool is_vendor_library(const std::string& path) {
  static const Strings kStarts = words("libroc libhip librccl libMIOpen libamd libcu libnccl libnpp libnv");
  return starts_with_any(base_name(path), kStarts);
}

Result<Build> inspect_binary(const std::string& path, const Bytes& bytes, const Strings& linked) {
  const auto own = read_gpu_file(bytes, path, {.texts = true});
  if (!own) return own.error();
  const bool has_code = !own->binary.targets.empty() || !own->binary.kernel_packs.empty();
  DiskListing disk;
  for (const std::string& library : linked) {
    if (!has_code) disk.add_file(library);
  }
  Strings loaded = linked;
  loaded.push_back(path);
  for (const std::string& library : loaded) {
    for (const char* blas : {"rocblas", "hipblaslt"}) {
      if (base_name(library).starts_with(format("lib{}.so", blas)))
        disk.add_blas(parent_path(real_path(library)), blas);
    }
  }
  Listing listing = disk.read({});
  listing[path].code = *own;
  read_kernel_packs(current_environment(), listing);
  Build build = describe_build(listing, path, BuildKind::File);
  build.frameworks.clear();  // One library does not show how its package was built.
  for (GpuBinary& binary : build.binaries) binary.essential = binary.path == path || !is_vendor_library(binary.path);
  return build;
}

// A wheel's name repeats its record's, and serves where that is missing.
void add_wheel_record(const std::string& path, Listing& files) {
  const Strings parts = split(base_name(path), '-');
  if (parts.size() < 2) return;
  const std::string record = format("/{}-{}.dist-info/METADATA", parts[0], replace_all(parts[1], "%2B", "+"));
  if (interest_in(record) == Interest::Name) files.try_emplace(record);
}

Result<Build> inspect_archive(int descriptor, const std::string& name) {
  auto content = read_archive(descriptor, name);
  if (!content) return content.error();
  if (is_saved_image(*content)) return describe_image(*content, name);
  for (auto& [path, inner] : content->inner) {
    content->files.merge(inner.files);
    for (const auto& [deeper, unopened] : inner.inner) {
      content->files[deeper].problem = format("{}{}: archives are opened only two deep", path, deeper);
    }
  }
  const bool wheel = lower(name).ends_with(".whl");
  if (wheel) add_wheel_record(name, content->files);
  return unless_unread(describe_build(content->files, name, wheel ? BuildKind::Wheel : BuildKind::Archive));
}

// An environment's interpreter stands for the environment.
std::string environment_of_interpreter(const std::string& path) {
  const std::string root = parent_path(real_path(parent_path(path)));
  return base_name(path).starts_with("python") && is_environment(root) ? root : "";
}

}  // namespace

Result<Build> inspect_path(const std::string& path, const Strings& linked) try {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return system_error(path, errno);
  if (S_ISDIR(status.st_mode)) return inspect_folder(real_path(path));
  if (!S_ISREG(status.st_mode)) return Error{path + ": it is a pipe or a device, not a file or a folder"};
  if (const std::string root = environment_of_interpreter(path); !root.empty()) return inspect_folder(root);

  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return system_error(path, errno);
  const Bytes bytes = Bytes::of_file(file.get(), static_cast<uint64_t>(status.st_size));
  const std::string start = bytes.read_some(0, 512);
  if (may_hold_gpu_code(start)) return inspect_binary(real_path(path), bytes, linked);
  if (looks_like_archive(start)) return inspect_archive(file.get(), path);
  if (start.empty()) return Error{path + ": the file is empty"};
  if (start.starts_with("#!"))
    return Error{path + ": it is a script; inspect its environment, or the program it starts"};
  if (start.starts_with("MZ")) return Error{path + ": it is built for Windows"};
  return Error{path + ": it is not a wheel or other archive, an ELF library or program, or a file of GPU code"};
} catch (const Unreadable& damage) {
  return Error{format("{}: {}", path, damage.what())};
}

Result<Build> inspect_image(const std::string& engine, const std::string& image) {
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) return system_error("pipe", errno);
  const FileDescriptor saved(ends[0]);
  const FileDescriptor nothing(::open("/dev/null", O_RDWR | O_CLOEXEC));
  const FileDescriptor errors(::memfd_create("engine-errors", MFD_CLOEXEC));
  const auto child = spawn({.argv = {engine, "save", image}}, {nothing.get(), ends[1], errors.get(), nothing.get()});
  ::close(ends[1]);
  if (!child) return child.error();
  auto build = inspect_archive(saved.get(), image);
  if (build && build->kind == BuildKind::Image) return build;
  ::lseek(errors.get(), 0, SEEK_SET);
  const std::string said = trim(read_all(errors.get(), engine).value_or(""));
  if (said.empty() && !build) return build;
  return Error{format("{} save {} gave no image: {}", engine, image, said)};
}

}  // namespace gpuready
