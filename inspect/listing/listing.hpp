#pragma once

// A build is read in two steps: a folder or an archive gives a Listing, and describe_build makes sense of it.

#include "inspect/code/gpu_file.hpp"

namespace gpuready {

struct ListedFile {
  GpuFile code;
  std::string text;        // Of the few files in which a framework says how it was built.
  bool needs_kfd = false;  // An HSA runtime that cannot work through WSL's /dev/dxg.
  std::string problem;     // Why it could not be read.
};

// By absolute path; an archive's root is "/". It holds only the files that say something, by name or by content.
using Listing = std::map<std::string, ListedFile>;

enum class Interest : uint8_t {
  None,
  Name,     // The file's presence says all.
  Text,     // A framework's build settings.
  Content,  // The file may be a binary.
};
Interest interest_in(std::string_view path);

inline constexpr size_t kLongestSettings = 64 << 10;

// For a file whose interest is Text or Content.
ListedFile read_listed_file(const Bytes& bytes, const std::string& path, const ReadDepth& depth);
// Whether the listing needs this entry.
bool says_something(const std::string& path, const ListedFile& file);

// Without ".", ".." and doubled slashes, and starting with a slash.
std::string normal_path(std::string_view path);
// The shell pattern for the archives that one of a library's kpack references names.
std::string kernel_pack_pattern(const std::string& library, const std::string& reference);

Build describe_build(const Listing& listing, std::string path, BuildKind kind);

}  // namespace gpuready
