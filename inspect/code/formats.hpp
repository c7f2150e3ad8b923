#pragma once

// The containers in which compilers leave GPU code. Each reader adds to `binary` what the headers say, and throws
// Unreadable for damage.

#include "inspect/code/bytes.hpp"
#include "model/workload.hpp"

namespace gpuready {

inline constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
inline constexpr std::string_view kCompressedBundleMagic = "CCOB";
inline constexpr std::string_view kOffloadImageMagic = "\x10\xff\x10\xad";
inline constexpr std::string_view kFatBinaryMagic = "\x50\xed\x55\xba";
inline constexpr std::string_view kKernelPackMagic = "KPAK";

inline constexpr size_t kMostContainers = 262'144;

// Reads one container at the start of `bytes`, and returns its size.
using ContainerReader = uint64_t (*)(const Bytes& bytes, GpuBinary& binary);
// Clang's bundle, plain or compressed.
uint64_t read_offload_bundle(const Bytes& bytes, GpuBinary& binary);
// What Clang's newer driver writes, for OpenMP too.
uint64_t read_offload_image(const Bytes& bytes, GpuBinary& binary);
uint64_t read_fat_binary(const Bytes& bytes, GpuBinary& binary);
// The linker puts one container for each source file into a section. This reads the first `most`.
void read_containers(const Bytes& section, ContainerReader reader, size_t most, GpuBinary& binary);

// Takes a bundle's entry id, such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-".
void add_bundle_entry(std::string_view id, GpuBinary& binary);
void add_target(const std::string& target, GpuBinary& binary);

// ROCm's kpack: a library's reference to its archives, and an archive.
void read_kernel_pack_reference(const Bytes& section, GpuBinary& binary);
void read_kernel_pack(const Bytes& bytes, GpuBinary& binary);

// The target in the ELF header of a bare code object. Empty for one that is newer than the table.
std::string amd_object_target(uint32_t flags, uint8_t abi_version);
std::string cuda_object_target(uint32_t flags, uint8_t abi_version);

}  // namespace gpuready
