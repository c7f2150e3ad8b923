#pragma once

#include "probe/sections/runtimes/finder.hpp"

namespace gpuready {

inline constexpr std::string_view kSystemIcdFolder = "/etc/OpenCL/vendors";

struct OpenClLoader {
  std::string kind;                      // "ocl-icd", "khronos", or "" for none or a driver in a loader's place.
  std::string folder{kSystemIcdFolder};  // The one built into it.
  bool needs_slash = false;              // Before 2020 the Khronos loader put none after a folder. CUDA's is that old.
};

struct IcdText {
  std::string library;  // What the loader hands to dlopen.
  std::string meant;    // The library's name, cleaned.
  EntryDefect defect = EntryDefect::None;
};

// ocl-icd takes the first line. The Khronos loader takes the whole file, less one final newline.
IcdText parse_icd(std::string_view content, bool whole_file);

OpenClLoader describe_opencl_loader(const std::string& path);
// The folder, file or library that the loader reads, after the subject's variables.
std::string icd_source(const Finder& finder, const OpenClLoader& loader);
// At most 256 files of 64 KiB.
std::vector<Icd> icds_in_folder(Finder& finder, const OpenClLoader& loader, const std::string& folder);
// All that either loader would try. Their dependencies are not followed.
std::vector<Icd> find_icds(Finder& finder, const OpenClLoader& loader);

}  // namespace gpuready
