#pragma once

// Reads ELF files without loading them, and only the parts that are asked for. Every offset is checked against the
// file's size. Limits: 65,536 sections, 4,096 dynamic entries, 4,096 symbol versions, 4,096 bytes in a name.

#include <functional>

#include "base/result.hpp"
#include "base/text.hpp"

namespace gpuready {

struct ElfSection {
  std::string name;
  uint32_t type = 0;
  uint64_t address = 0;
  uint64_t offset = 0;
  uint64_t size = 0;  // In the file: 0 for .bss and the like.
};

struct ElfDynamic {
  std::string soname;
  Strings needed;
  Strings rpath;  // Folders, with $ORIGIN left as it is. Empty beside a RUNPATH, as for ld.so.
  Strings runpath;
};

struct VersionNeed {
  std::string library;  // "libstdc++.so.6"
  std::string version;  // "GLIBCXX_3.4.30"
};

bool has_elf_magic(std::string_view bytes);

// Little-endian, of either class. One object serves one thread.
class ElfFile {
 public:
  // Gives exactly `size` bytes from `offset`, which always lie within the file.
  using Reader = std::function<Result<std::string>(uint64_t offset, size_t size)>;

  // Opening fails with ENOEXEC for what is no ELF file, and with EINVAL for one that is damaged or cut short.
  static Result<ElfFile> open(const std::string& path);
  // `bytes` must outlive the result.
  static Result<ElfFile> parse(std::string_view bytes, std::string name);
  static Result<ElfFile> from_reader(Reader reader, uint64_t size, std::string name);

  [[nodiscard]] bool is_64_bit() const { return wide_; }
  [[nodiscard]] uint16_t type() const { return type_; }        // ET_DYN...
  [[nodiscard]] uint16_t machine() const { return machine_; }  // EM_X86_64...
  [[nodiscard]] uint32_t flags() const { return flags_; }
  [[nodiscard]] uint8_t abi_version() const { return abi_version_; }
  [[nodiscard]] uint64_t size() const { return size_; }
  // Of this program's own class and machine.
  [[nodiscard]] bool is_native() const;
  // By PT_GNU_STACK, or on x86 by the lack of it.
  [[nodiscard]] bool needs_executable_stack() const;

  [[nodiscard]] Result<std::string> read(uint64_t offset, uint64_t length) const;
  [[nodiscard]] Result<std::vector<ElfSection>> sections() const;
  // The dynamic facts are empty for a static program. Weak needs are left out.
  [[nodiscard]] Result<ElfDynamic> dynamic() const;
  [[nodiscard]] Result<std::vector<VersionNeed>> version_needs() const;
  [[nodiscard]] Result<Strings> version_definitions() const;

 private:
  struct Segment {
    uint32_t type;
    uint32_t flags;
    uint64_t offset;
    uint64_t address;
    uint64_t size;
  };
  struct Table {
    uint64_t offset = 0;
    uint64_t count = 0;
  };
  struct Tags;

  template <class Header, class ProgramHeader>
  Status read_headers();
  template <class SectionHeader>
  [[nodiscard]] Result<std::vector<ElfSection>> read_sections() const;
  template <class T>
  [[nodiscard]] Result<std::vector<T>> read_array(uint64_t offset, uint64_t count) const;
  [[nodiscard]] Result<Tags> tags() const;
  [[nodiscard]] Result<std::string> string_at(uint64_t offset) const;
  [[nodiscard]] uint64_t file_offset(uint64_t address) const;
  [[nodiscard]] Error damaged(std::string_view why) const;

  Reader reader_;
  std::string name_;
  uint64_t size_ = 0;
  bool wide_ = false;
  uint16_t type_ = 0;
  uint16_t machine_ = 0;
  uint32_t flags_ = 0;
  uint8_t abi_version_ = 0;
  std::vector<Segment> segments_;
  Table section_table_;
  uint32_t section_names_ = 0;
  mutable std::map<uint64_t, std::string> blocks_;  // Small reads cluster, so their blocks are kept.
};

}  // namespace gpuready
