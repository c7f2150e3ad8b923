#include "inspect/listing/disk.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <memory>
#include <set>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/parallel.hpp"

namespace gpuready {
namespace {

constexpr size_t kFilesForEachReader = 64;
constexpr size_t kMostReaders = 8;

// Null at the end, and for a folder that could not be opened.
const dirent* next_entry(DIR* directory) {
  const dirent* entry = directory == nullptr ? nullptr : ::readdir(directory);
  const bool is_dots = entry != nullptr && has(std::array<std::string_view, 2>{".", ".."}, entry->d_name);
  return is_dots ? next_entry(directory) : entry;
}

std::optional<EntryType> type_of(const std::string& path, unsigned char listed_type) {
  struct stat status{};
  if (listed_type == DT_UNKNOWN && ::lstat(path.c_str(), &status) == 0) listed_type = IFTODT(status.st_mode);
  if (listed_type == DT_REG) return EntryType::File;
  if (listed_type == DT_DIR) return EntryType::Folder;
  return listed_type == DT_LNK ? std::optional(EntryType::Link) : std::nullopt;
}

ListedFile read_from_disk(const std::string& path, const ReadDepth& depth) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) return {.problem = system_error(path, errno).message};
  return read_listed_file(Bytes::of_file(file.get(), static_cast<uint64_t>(status.st_size)), path, depth);
}

// Regular files only, since merely opening a device can act. A file is known by its own name rather than a link's.
Strings distinct_files(const Strings& paths) {
  std::set<std::pair<dev_t, ino_t>> seen;
  Strings distinct;
  Strings links;
  const auto take = [&](const std::string& path, const struct stat& status) {
    if (S_ISREG(status.st_mode) && seen.emplace(status.st_dev, status.st_ino).second) distinct.push_back(path);
  };
  struct stat status{};
  for (const std::string& path : paths) {
    if (::lstat(path.c_str(), &status) != 0) continue;
    if (S_ISLNK(status.st_mode)) links.push_back(path);
    take(path, status);
  }
  for (const std::string& path : links) {
    if (::stat(path.c_str(), &status) == 0) take(path, status);
  }
  return distinct;
}

void read_files(const Strings& paths, const ReadDepth& depth, Listing& listing) {
  std::vector<ListedFile> files(paths.size());
  for_each_parallel(paths.size(), std::min(kMostReaders, 1 + (paths.size() / kFilesForEachReader)),
                    [&](size_t index) { files[index] = read_from_disk(paths[index], depth); });
  for (size_t index = 0; index < paths.size(); ++index) {
    // A link to the system's HSA runtime is no bundled copy.
    if (files[index].needs_kfd && read_link(paths[index]).value_or("").starts_with('/')) files[index].needs_kfd = false;
    if (says_something(paths[index], files[index])) listing[paths[index]] = std::move(files[index]);
  }
}

// Other links to folders lead to what is walked anyway, or out of the build.
bool is_linked_part(const std::string& path) {
  const std::string name = base_name(path);
  const bool part =
      name == "rocblas" || name == "hipblaslt" || name == "library" || parent_path(path).ends_with("-packages");
  return part && is_directory(path) && !lies_in(real_path(parent_path(path)), real_path(path));
}

}  // namespace

Result<Strings> walk_folder(const std::string& root, const std::function<bool(const std::string&, EntryType)>& visit) {
  Strings problems;
  size_t count = 0;
  for (std::vector<std::pair<std::string, int>> pending{{root, 0}}; !pending.empty();) {
    const auto [folder, level] = std::move(pending.back());
    pending.pop_back();
    if (level > kDeepestFolder) return Error{format("{}: its folders nest over {} deep", root, kDeepestFolder)};
    const std::unique_ptr<DIR, int (*)(DIR*)> directory(::opendir(folder.c_str()), ::closedir);
    if (!directory && level == 0) return system_error(root, errno);
    if (!directory) problems.push_back(system_error(folder, errno).message);
    while (const dirent* entry = next_entry(directory.get())) {
      if (++count > kMostFiles) return Error{format("{}: it holds over {} files", root, kMostFiles)};
      std::string path = (folder == "/" ? "/" : folder + '/').append(entry->d_name);
      const auto type = type_of(path, entry->d_type);
      if (type && visit(path, *type) && type != EntryType::File) pending.emplace_back(std::move(path), level + 1);
    }
  }
  return problems;
}

void read_kernel_packs(const StringMap& variables, Listing& listing) {
  const Strings instead = split(lookup(variables, "ROCM_KPACK_PATH"), ':');
  std::set<std::string> packs;
  for (auto& [path, file] : listing) {
    Strings& references = file.code.binary.kernel_packs;
    if (references.empty()) continue;
    append(references, split(lookup(variables, "ROCM_KPACK_PATH_PREFIX"), ':'));
    if (!instead.empty()) references = instead;
    for (const std::string& reference : references) {
      for (std::string& pack : glob_paths(kernel_pack_pattern(path, reference))) packs.insert(std::move(pack));
    }
  }
  std::erase_if(packs, [&](const std::string& pack) { return listing.contains(pack); });
  read_files(distinct_files({packs.begin(), packs.end()}), {}, listing);
}

void DiskListing::add_file(const std::string& path) {
  if (interest_in(path) != Interest::None) paths_.push_back(path);
}

Status DiskListing::add_folder(const std::string& root) {
  const auto problems = walk_folder(root, [this](const std::string& path, EntryType type) {
    if (type == EntryType::Folder) return path != "/proc" && path != "/sys" && path != "/dev";
    add_file(path);
    return type == EntryType::Link && is_linked_part(path);
  });
  if (!problems) return problems.error();
  append(problems_, *problems);
  return Done{};
}

void DiskListing::add_blas(const std::string& library_folder, const std::string& name) {
  Strings folders{format("{}/{}/library", library_folder, name)};
  if (!is_directory(folders[0])) folders = glob_paths(format("{}/{}/*/library", glob_escape(library_folder), name));
  if (folders.empty()) return;
  if (const Status added = add_folder(folders.back()); !added) problems_.push_back(added.error().message);
}

Listing DiskListing::read(const ReadDepth& depth) const {
  Listing listing;
  Strings to_open;
  for (const std::string& path : paths_) {
    if (interest_in(path) == Interest::Name) {
      listing[path] = {};
    } else {
      to_open.push_back(path);
    }
  }
  read_files(distinct_files(to_open), depth, listing);
  for (const std::string& problem : problems_) listing[problem].problem = problem;
  return listing;
}

}  // namespace gpuready
