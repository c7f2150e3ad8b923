#include "base/elf.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

#include "base/deadline.hpp"
#include "base/elf_records.hpp"
#include "base/files.hpp"
#include "base/format.hpp"

namespace gpuready {
namespace {

constexpr uint64_t kElfBlock = 4096;
constexpr size_t kElfBlocksKept = 16;
constexpr uint64_t kElfLongestName = 4096;
constexpr uint64_t kElfMostSections = 65536;
constexpr size_t kElfMostText = size_t{8} << 20;

#if defined(__x86_64__)
constexpr uint16_t kOwnMachine = EM_X86_64;
#elif defined(__aarch64__)
constexpr uint16_t kOwnMachine = EM_AARCH64;
#elif defined(__powerpc64__)
constexpr uint16_t kOwnMachine = EM_PPC64;
#elif defined(__riscv)
constexpr uint16_t kOwnMachine = EM_RISCV;
#elif defined(__arm__)
constexpr uint16_t kOwnMachine = EM_ARM;
#else
constexpr uint16_t kOwnMachine = EM_NONE;
#endif

Result<std::string> read_exactly(int descriptor, const std::string& path, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  for (size_t done = 0; done < size;) {
    const ssize_t count = ::pread(descriptor, bytes.data() + done, size - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return system_error(path, errno);
    if (count == 0) return Error{path + ": it shrank while it was read", EINVAL};
    done += static_cast<size_t>(count);
  }
  return bytes;
}

}  // namespace

bool has_elf_magic(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

Error ElfFile::damaged(std::string_view why) const { return {format("{}: damaged ELF file: {}", name_, why), EINVAL}; }

Result<std::string> ElfFile::read(uint64_t offset, uint64_t length) const {
  if (offset > size_ || length > size_ - offset) return damaged("it is cut short, or an offset points past its end");
  const uint64_t start = offset - (offset % kElfBlock);
  if (length == 0) return std::string();
  if (offset + length > start + kElfBlock) return reader_(offset, length);
  if (!blocks_.contains(start)) {
    auto block = reader_(start, std::min(kElfBlock, size_ - start));
    if (!block) return block;
    if (blocks_.size() == kElfBlocksKept) blocks_.clear();
    blocks_[start] = std::move(*block);
  }
  return blocks_[start].substr(offset - start, length);
}

Result<std::string> ElfFile::string_at(uint64_t offset) const {
  std::string text;
  while (offset < size_ && text.size() <= kElfLongestName) {
    auto piece = read(offset, std::min({uint64_t{256}, kElfBlock - (offset % kElfBlock), size_ - offset}));
    if (!piece) return piece;
    const size_t end = piece->find('\0');
    text.append(*piece, 0, end);
    if (end != std::string::npos) return text;
    offset += piece->size();
  }
  return damaged("a name has no end");
}

template <class Header, class ProgramHeader>
Status ElfFile::read_headers() {
  const auto headers = read_array<Header>(0, 1);
  if (!headers) return headers.error();
  const Header& header = headers->front();
  type_ = header.e_type;
  machine_ = header.e_machine;
  flags_ = header.e_flags;
  abi_version_ = header.e_ident[EI_ABIVERSION];
  section_table_ = {header.e_shoff, header.e_shnum};
  section_names_ = header.e_shstrndx;
  if (header.e_phnum > 0 && header.e_phentsize != sizeof(ProgramHeader)) return damaged("odd program headers");
  const auto programs = read_array<ProgramHeader>(header.e_phoff, header.e_phnum);
  if (!programs) return programs.error();
  for (const ProgramHeader& program : *programs) {
    if (program.p_type == PT_LOAD && program.p_filesz > size_ - std::min<uint64_t>(program.p_offset, size_)) {
      return damaged(format("it is cut short at {} bytes", size_));
    }
    segments_.push_back({program.p_type, program.p_flags, program.p_offset, program.p_vaddr, program.p_filesz});
  }
  return Done{};
}

Result<ElfFile> ElfFile::from_reader(Reader reader, uint64_t size, std::string name) {
  ElfFile file;
  file.reader_ = std::move(reader);
  file.size_ = size;
  file.name_ = std::move(name);
  const auto identity = file.read(0, std::min<uint64_t>(size, EI_NIDENT));
  if (!identity) return identity.error();
  if (!has_elf_magic(*identity)) return Error{file.name_ + ": not an ELF file", ENOEXEC};
  if (identity->size() < EI_NIDENT) return file.damaged("it is cut short");
  if ((*identity)[EI_DATA] != ELFDATA2LSB) return Error{file.name_ + ": not a little-endian ELF file", ENOEXEC};
  file.wide_ = (*identity)[EI_CLASS] == ELFCLASS64;
  const Status status =
      file.wide_ ? file.read_headers<Elf64_Ehdr, Elf64_Phdr>() : file.read_headers<Elf32_Ehdr, Elf32_Phdr>();
  if (!status) return status.error();
  return file;
}

Result<ElfFile> ElfFile::parse(std::string_view bytes, std::string name) {
  const auto reader = [bytes](uint64_t offset, size_t size) { return std::string(bytes.substr(offset, size)); };
  return from_reader(reader, bytes.size(), std::move(name));
}

Result<ElfFile> ElfFile::open(const std::string& path) {
  const FileWait waiting(path);
  // Looked at first, since merely opening a device or a pipe can block or act.
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return system_error(path, errno);
  if (!S_ISREG(status.st_mode)) return Error{path + ": not a regular file", ENOEXEC};
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return system_error(path, errno);
  const auto reader = [file = std::make_shared<FileDescriptor>(descriptor), path](uint64_t offset, size_t size) {
    return read_exactly(file->get(), path, offset, size);
  };
  return from_reader(reader, static_cast<uint64_t>(status.st_size), path);
}

bool ElfFile::is_native() const {
  return wide_ == (sizeof(void*) == 8) && (kOwnMachine == EM_NONE || machine_ == kOwnMachine);
}

bool ElfFile::needs_executable_stack() const {
  const auto stack = std::ranges::find(segments_, uint32_t{PT_GNU_STACK}, &Segment::type);
  if (stack != segments_.end()) return (stack->flags & PF_X) != 0;
  return type_ == ET_DYN && (machine_ == EM_X86_64 || machine_ == EM_386);
}

template <class SectionHeader>
Result<std::vector<ElfSection>> ElfFile::read_sections() const {
  // A count or an index too large for the file's header is kept in the first section's.
  const auto first = read_array<SectionHeader>(section_table_.offset, 1);
  if (!first) return first.error();
  const uint64_t count = section_table_.count != 0 ? section_table_.count : first->front().sh_size;
  const uint64_t names = section_names_ != SHN_XINDEX ? section_names_ : first->front().sh_link;
  if (count > kElfMostSections) return damaged(format("more than {} sections", kElfMostSections));
  if (names >= count) return damaged("its sections have no names");
  const auto headers = read_array<SectionHeader>(section_table_.offset, count);
  if (!headers) return headers.error();

  std::vector<ElfSection> found;
  size_t text = 0;
  for (const SectionHeader& header : *headers) {
    if (header.sh_type == SHT_NULL) continue;
    auto name = string_at((*headers)[names].sh_offset + header.sh_name);
    if (!name) return name.error();
    text += name->size();
    if (text > kElfMostText) return damaged("its section names are too long");
    const uint64_t length = header.sh_type == SHT_NOBITS ? 0 : header.sh_size;
    if (length > size_ - std::min<uint64_t>(header.sh_offset, size_)) return damaged("it is cut short in " + *name);
    found.push_back({std::move(*name), header.sh_type, header.sh_addr, header.sh_offset, length});
  }
  return found;
}

Result<std::vector<ElfSection>> ElfFile::sections() const {
  if (section_table_.offset == 0) return std::vector<ElfSection>{};
  return wide_ ? read_sections<Elf64_Shdr>() : read_sections<Elf32_Shdr>();
}

}  // namespace gpuready
