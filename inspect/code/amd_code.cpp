#include "base/format.hpp"
#include "inspect/code/decompress.hpp"
#include "inspect/code/formats.hpp"
#include "knowledge/amd_targets.hpp"

namespace gpuready {
namespace {

constexpr uint64_t kMostBundleEntries = 256;
constexpr uint64_t kLongestEntryId = 200;
constexpr uint64_t kEntryFields = 24;
constexpr uint64_t kBundleStart = kBundleMagic.size() + 8;
constexpr uint64_t kBundleAlignment = 4096;

// `start` gives so many of the bundle's first bytes. Returns where the last entry ends.
uint64_t read_bundle_table(const std::function<std::string(size_t)>& start, uint64_t size, GpuBinary& binary) {
  constexpr uint64_t kUsualEntries = 16;
  const auto table_size = [](uint64_t entries) { return kBundleStart + (entries * (kEntryFields + kLongestEntryId)); };
  std::string table = start(table_size(kUsualEntries));
  if (!table.starts_with(kBundleMagic)) throw Unreadable("its GPU code is no offload bundle");
  const auto count = field_at<uint64_t>(table, kBundleMagic.size());
  if (count > kMostBundleEntries) {
    throw Unreadable(format("an offload bundle claims {} entries; the limit is {}", count, kMostBundleEntries));
  }
  if (count > kUsualEntries) table = start(table_size(count));

  uint64_t position = kBundleStart;
  uint64_t end = position;
  for (uint64_t index = 0; index < count; ++index) {
    const auto offset = field_at<uint64_t>(table, position);
    const auto length = field_at<uint64_t>(table, position + 8);
    const auto id_length = field_at<uint64_t>(table, position + 16);
    if (id_length > kLongestEntryId) throw Unreadable("an offload bundle's entry has no proper name");
    add_bundle_entry(Bytes::of_memory(table).read(position + kEntryFields, id_length), binary);
    position += kEntryFields + id_length;
    if (length > size - std::min(offset, size)) throw Unreadable("an offload bundle is cut short");
    end = std::max({end, position, length == 0 ? 0 : offset + length});
  }
  return end;
}

// The first version does not record its own size, but the next bundle starts on a page.
uint64_t next_page_with_bundle(const Bytes& bytes) {
  for (uint64_t offset = kBundleAlignment; offset < bytes.size(); offset += kBundleAlignment) {
    const std::string start = bytes.read_some(offset, kBundleMagic.size());
    if (start == kBundleMagic || start.starts_with(kCompressedBundleMagic)) return offset;
  }
  return bytes.size();
}

struct CompressedLayout {
  uint64_t header;
  uint64_t total;
  uint64_t expanded;
};

CompressedLayout compressed_layout(const Bytes& bytes, const std::string& header) {
  const auto version = field_at<uint16_t>(header, 4);
  if (version == 1) return {20, next_page_with_bundle(bytes), field_at<uint32_t>(header, 8)};
  if (version == 2) return {24, field_at<uint32_t>(header, 8), field_at<uint32_t>(header, 12)};
  if (version == 3) return {32, field_at<uint64_t>(header, 8), field_at<uint64_t>(header, 16)};
  throw Unreadable(format("its compressed offload bundle has version {}; versions 1 to 3 are known", version));
}

uint64_t read_compressed_bundle(const Bytes& bytes, const std::string& header, GpuBinary& binary) {
  const CompressedLayout layout = compressed_layout(bytes, header);
  const auto method = field_at<uint16_t>(header, 6);
  if (method > 1) throw Unreadable(format("its offload bundle is compressed by the unknown method {}", method));
  const Bytes packed = bytes.slice(0, layout.total).from(layout.header);
  read_bundle_table([&](size_t most) { return expand_start(packed, static_cast<Compression>(method), most); },
                    layout.expanded, binary);
  return layout.total;
}

std::string text_at(const Bytes& bytes, uint64_t offset) {
  const std::string text = bytes.read_some(offset, kLongestEntryId);
  return text.substr(0, text.find('\0'));
}

}  // namespace

void add_bundle_entry(std::string_view id, GpuBinary& binary) {
  if (id.starts_with("host-")) return;
  for (const std::string_view start : {"-gfx", "-sm_", "-amdgcnspirv"}) {
    if (const size_t at = id.find(start); at != std::string_view::npos) {
      add_target(trim(id.substr(at + 1)), binary);
      return;
    }
  }
}

uint64_t read_offload_bundle(const Bytes& bytes, GpuBinary& binary) {
  const std::string header = bytes.read_some(0, kBundleStart);
  if (header.starts_with(kCompressedBundleMagic)) return read_compressed_bundle(bytes, header, binary);
  return read_bundle_table([&](size_t most) { return bytes.read_some(0, most); }, bytes.size(), binary);
}

uint64_t read_offload_image(const Bytes& bytes, GpuBinary& binary) {
  const std::string header = bytes.read(0, 32);
  if (!header.starts_with(kOffloadImageMagic)) throw Unreadable("its GPU code is no offload image");
  const auto version = field_at<uint32_t>(header, 4);
  if (version != 1) throw Unreadable(format("its offload image has version {}; version 1 is known", version));
  const Bytes image = bytes.slice(0, field_at<uint64_t>(header, 8));
  const std::string entry = image.read(field_at<uint64_t>(header, 16), 24);
  const uint64_t count = std::min(field_at<uint64_t>(entry, 16), kMostBundleEntries);
  const std::string pairs = image.read(field_at<uint64_t>(entry, 8), count * 16);
  for (size_t at = 0; at < pairs.size(); at += 16) {
    if (text_at(image, field_at<uint64_t>(pairs, at)) != "arch") continue;
    add_bundle_entry("-" + text_at(image, field_at<uint64_t>(pairs, at + 8)), binary);
  }
  return image.size();
}

std::string amd_object_target(uint32_t flags, uint8_t abi_version) {
  std::string target(target_of_elf_machine(flags & 0xff));
  if (target.empty()) return "";
  // From code object version 4 on, a feature has two bits: 2 is off and 3 is on.
  for (const auto& [name, shift] : {std::pair{":sramecc", 10}, std::pair{":xnack", 8}}) {
    const uint32_t setting = (flags >> shift) & 3;
    if (abi_version >= 2 && setting >= 2) target += format("{}{}", name, setting == 3 ? '+' : '-');
  }
  return target;
}

}  // namespace gpuready
