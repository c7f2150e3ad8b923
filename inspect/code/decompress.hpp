#pragma once

#include "inspect/code/bytes.hpp"

namespace gpuready {

enum class Compression : uint8_t { Zlib, Zstd };

// The first `most` bytes of what `packed` holds, or fewer if it ends sooner. The rest is never expanded.
std::string expand_start(const Bytes& packed, Compression method, size_t most);

}  // namespace gpuready
