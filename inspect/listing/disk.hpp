#pragma once

#include "inspect/listing/listing.hpp"

namespace gpuready {

inline constexpr size_t kMostFiles = 4'000'000;
inline constexpr int kDeepestFolder = 64;

enum class EntryType : uint8_t { File, Folder, Link };

// Calls `visit` for all below `root`, and enters the folders and links for which it returns true. Pipes and devices
// are passed over. It returns why some folders could not be listed, and fails past the limits above.
Result<Strings> walk_folder(const std::string& root,
                            const std::function<bool(const std::string& path, EntryType type)>& visit);

// Gathers files of this machine, and then reads them in parallel. Links to one file count once.
class DiskListing {
 public:
  void add_file(const std::string& path);
  Status add_folder(const std::string& root);
  // The kernel files of the rocBLAS or hipBLASLt that lies in `library_folder`. `name` is "rocblas" or "hipblaslt".
  void add_blas(const std::string& library_folder, const std::string& name);

  [[nodiscard]] Listing read(const ReadDepth& depth) const;

 private:
  Strings paths_;
  Strings problems_;
};

// Adds the kpack archives that the listing's libraries would open, with ROCM_KPACK_PATH and its like in `variables`.
void read_kernel_packs(const StringMap& variables, Listing& listing);

}  // namespace gpuready
