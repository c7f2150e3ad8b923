#pragma once

#include "inspect/helper/archive.hpp"

namespace gpuready {

// Whether this is what `docker save` or `podman save` writes, in Docker's layout or OCI's.
bool is_saved_image(const ArchiveContent& content);

// Describes what is left once the layers are stacked.
Result<Build> describe_image(const ArchiveContent& content, const std::string& name);

}  // namespace gpuready
