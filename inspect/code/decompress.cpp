#include "inspect/code/decompress.hpp"

#include <zlib.h>
#include <zstd.h>

#include <memory>

#include "base/shared_library.hpp"

namespace gpuready {
namespace {

constexpr uint64_t kPackedPiece = 32 << 10;

#ifdef GPUREADY_OPEN_DECOMPRESSORS
// Some distributions have no static zlib or zstd, and the static helper can link no others.
template <class Function>
Function* opened_function(const char* name) {
  static const auto kLibrary =
      SharedLibrary::open(std::string_view(name).starts_with("ZSTD") ? "libzstd.so.1" : "libz.so.1");
  if (!kLibrary) throw Unreadable("its GPU code is compressed, and " + kLibrary.error().message);
  return kLibrary->template find<Function>(name);
}
#define GPUREADY_CALL(name) opened_function<decltype(name)>(#name)
#else
#define GPUREADY_CALL(name) (&(name))
#endif

size_t expand_zstd(const Bytes& packed, std::string& expanded) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(GPUREADY_CALL(ZSTD_createDCtx)(),
                                                                     GPUREADY_CALL(ZSTD_freeDCtx));
  // A large bundle has a large window, of which only the start is ever touched.
  GPUREADY_CALL(ZSTD_DCtx_setParameter)(context.get(), ZSTD_d_windowLogMax, 30);
  ZSTD_outBuffer out{expanded.data(), expanded.size(), 0};
  for (uint64_t offset = 0; offset < packed.size() && out.pos < out.size;) {
    const std::string piece = packed.read_some(offset, kPackedPiece);
    ZSTD_inBuffer in{piece.data(), piece.size(), 0};
    const size_t status = GPUREADY_CALL(ZSTD_decompressStream)(context.get(), &out, &in);
    if (GPUREADY_CALL(ZSTD_isError)(status) != 0) {
      throw Unreadable(std::string("its compressed GPU code is damaged: ") + GPUREADY_CALL(ZSTD_getErrorName)(status));
    }
    if (status == 0) break;
    offset += in.pos;
  }
  return out.pos;
}

size_t expand_zlib(const Bytes& packed, std::string& expanded) {
  z_stream stream{};
  int status = GPUREADY_CALL(inflateInit_)(&stream, ZLIB_VERSION, sizeof stream);
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> ender(&stream, GPUREADY_CALL(inflateEnd));
  stream.next_out = reinterpret_cast<Bytef*>(expanded.data());
  stream.avail_out = static_cast<uInt>(expanded.size());
  while (status == Z_OK && stream.total_in < packed.size() && stream.avail_out > 0) {
    std::string piece = packed.read_some(stream.total_in, kPackedPiece);
    stream.next_in = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_in = static_cast<uInt>(piece.size());
    status = GPUREADY_CALL(inflate)(&stream, Z_NO_FLUSH);
  }
  if (status != Z_OK && status != Z_STREAM_END) {
    throw Unreadable(std::string("its compressed GPU code is damaged: ") + GPUREADY_CALL(zError)(status));
  }
  return stream.total_out;
}

}  // namespace

std::string expand_start(const Bytes& packed, Compression method, size_t most) {
  std::string expanded(most, '\0');
  expanded.resize(method == Compression::Zstd ? expand_zstd(packed, expanded) : expand_zlib(packed, expanded));
  return expanded;
}

}  // namespace gpuready
