#pragma once

// The drivers that OpenCL's and Vulkan's loaders load, by the names of their files.

#include "knowledge/source.hpp"
#include "model/runtimes.hpp"

namespace gpuready {

struct IcdDriver {
  IcdKind kind = IcdKind::Other;
  Vendor vendor = Vendor::Any;
  std::string_view in_library;   // Part of the library's path, in lower case.
  std::string_view file_prefix;  // Of the ICD file or manifest.
  Source source;
};

// By the library's name or path, and failing that by the name of the file that registers the library.
IcdDriver opencl_driver(std::string_view library, std::string_view file);
IcdDriver vulkan_driver(std::string_view library, std::string_view file);

// A library that is worth looking for even where no file registers it.
struct IcdLibrary {
  Api api;
  IcdKind kind;
  Vendor vendor;
  std::string_view name;
  Source source;
};
std::span<const IcdLibrary> icd_libraries();

}  // namespace gpuready
