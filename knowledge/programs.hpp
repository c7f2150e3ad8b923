#pragma once

// Python frameworks: how their builds are told apart, and which build to install.

#include "knowledge/source.hpp"
#include "model/vendor.hpp"

namespace gpuready {

// The packages are pip's arguments, with "{cuda}" for CUDA's major version. PyTorch's come from an index instead.
struct Program {
  std::string_view name;  // As Framework::name.
  std::string_view title;
  std::string_view for_amd;
  std::string_view for_nvidia;
  std::string_view for_cuda11;  // Where that differs from `for_nvidia`.
  std::string_view for_intel;
  Source source;
};
const Program* find_program_facts(std::string_view name);

// The start of a file's name, and the framework and back end that it shows. Of several that match, the first counts.
struct FrameworkSign {
  std::string_view start;
  std::string_view framework;  // Empty for a library that decides whether its package computes, and names none.
  std::string_view backend;
  Source source;
};
const FrameworkSign* find_library_sign(std::string_view file);
// By the name of a .dist-info folder, in lower case.
const FrameworkSign* find_package_sign(std::string_view folder);

// A library of a wheel that, unlike PyTorch's, brings no runtime of its own.
struct FrameworkLibrary {
  Vendor vendor;
  std::string_view pattern;  // Below the packages' folder.
  std::string_view needs;    // How the names of the vendor's libraries start.
  Source source;
};
std::span<const FrameworkLibrary> framework_libraries();

}  // namespace gpuready
