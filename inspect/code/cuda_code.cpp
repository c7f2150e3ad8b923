// NVIDIA publishes no description of this format. The fields were checked against nvcc's and cuobjdump's output.

#include "base/format.hpp"
#include "base/version.hpp"
#include "inspect/code/formats.hpp"

namespace gpuready {
namespace {

constexpr uint16_t kPtxEntry = 1;
constexpr uint16_t kMachineCodeEntry = 2;
constexpr uint64_t kFatEntryHeader = 48;
constexpr uint64_t kMostFatEntries = 65'536;
constexpr uint64_t kOneProcessorOnly = 0x100000;
constexpr uint64_t kOneFamilyOnly = 0x200000;

void add_fat_entry(const std::string& entry, GpuBinary& binary) {
  const auto kind = field_at<uint16_t>(entry, 0);
  const auto number = field_at<uint32_t>(entry, 28);
  const auto flags = field_at<uint64_t>(entry, 40);
  const std::string suffix = (flags & kOneProcessorOnly) != 0 ? "a" : "";
  // Machine code keeps to its family anyway.
  if (kind == kMachineCodeEntry) add_target(format("sm_{}{}", number, suffix), binary);
  if (kind != kPtxEntry) return;
  add_target(format("compute_{}{}", number, (flags & kOneFamilyOnly) != 0 ? "f" : suffix), binary);
  const std::string dialect = format("{}.{}", field_at<uint16_t>(entry, 26), field_at<uint16_t>(entry, 24));
  if (Version(dialect) > Version(binary.ptx_version)) binary.ptx_version = dialect;
}

}  // namespace

uint64_t read_fat_binary(const Bytes& bytes, GpuBinary& binary) {
  const std::string header = bytes.read(0, 16);
  const auto header_size = field_at<uint16_t>(header, 6);
  if (!header.starts_with(kFatBinaryMagic) || header_size < header.size()) {
    throw Unreadable("its GPU code is no CUDA fat binary");
  }
  const Bytes body = bytes.slice(header_size, field_at<uint64_t>(header, 8));
  for (uint64_t offset = 0, count = 0; offset < body.size(); ++count) {
    const std::string entry = body.read(offset, kFatEntryHeader);
    const auto entry_header = field_at<uint32_t>(entry, 4);
    if (entry_header < kFatEntryHeader || count == kMostFatEntries) throw Unreadable("a CUDA fat binary is damaged");
    offset += entry_header + body.slice(offset + entry_header, field_at<uint64_t>(entry, 8)).size();
    add_fat_entry(entry, binary);
  }
  return header_size + body.size();
}

std::string cuda_object_target(uint32_t flags, uint8_t abi_version) {
  return format("sm_{}", (abi_version >= 8 ? flags >> 8 : flags) & 0xff);
}

}  // namespace gpuready
