#pragma once

#include "inspect/listing/listing.hpp"

namespace gpuready {

struct ArchiveContent {
  Listing files;
  Strings deletions;                            // A layer's whiteout files.
  StringMap documents;                          // The JSON files that may describe an image.
  StringMap links;                              // From an inner archive's name to the one that it stands for.
  std::map<std::string, ArchiveContent> inner;  // Layers, and the archives inside a .deb or .conda file.
};

// By a file's first bytes, of which it needs 512.
bool looks_like_archive(std::string_view start);

// Reads a zip, tar or ar archive in one pass, from a file or a pipe. Nothing is unpacked under its own name.
Result<ArchiveContent> read_archive(int descriptor, const std::string& name);

}  // namespace gpuready
