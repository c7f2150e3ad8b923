#include "inspect/helper/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>

#include <memory>

#include "base/files.hpp"
#include "base/format.hpp"
#include "inspect/helper/spool.hpp"
#include "inspect/listing/disk.hpp"

namespace gpuready {
namespace {

constexpr uint64_t kFreeExpansion = uint64_t{256} << 20;
constexpr uint64_t kLargestRatio = 200;
constexpr uint64_t kLargestMember = uint64_t{16} << 30;
constexpr size_t kLargestDocument = 1 << 20;
constexpr size_t kMostDocuments = 256;
constexpr size_t kArchivePiece = 256 << 10;

using ArchiveHandle = std::unique_ptr<archive, decltype(&archive_read_free)>;

ArchiveHandle new_archive_reader() {
  ArchiveHandle reader(archive_read_new(), archive_read_free);
  for (const auto support :
       {archive_read_support_format_zip, archive_read_support_format_tar, archive_read_support_format_ar,
        archive_read_support_filter_gzip, archive_read_support_filter_zstd, archive_read_support_filter_xz,
        archive_read_support_filter_bzip2}) {
    support(reader.get());
  }
  return reader;
}

std::string cause_in(archive* reader) {
  const char* text = archive_error_string(reader);
  return format("the archive is damaged or cut short ({})", trim(text == nullptr ? "no cause given" : text));
}

bool is_inner_archive_name(const std::string& path) {
  const std::string name = base_name(path);
  if (std::ranges::count(path, '/') > 3) return false;
  return path.starts_with("/blobs/") || name.ends_with(".tar") || contains(name, ".tar.") || name.ends_with(".tgz") ||
         name.ends_with(".whl") || name.ends_with(".zip");
}

// What the outermost archive and those inside it share.
struct Expansion {
  archive* outermost;
  uint64_t file_size;
  uint64_t expanded = 0;
  size_t members = 0;
  std::string refusal;  // The error is kept, because libarchive's callbacks must not throw.
};

class ArchiveReader {
 public:
  ArchiveReader(archive* reader, Expansion& expansion) : reader_(reader), expansion_(expansion) {}

  ArchiveContent read() {
    archive_entry* entry = nullptr;
    for (int status = 0; (status = archive_read_next_header(reader_, &entry)) != ARCHIVE_EOF;) {
      if (status < ARCHIVE_WARN) fail(cause_in(reader_));
      if (++expansion_.members > kMostFiles) fail(format("it holds over {} files", kMostFiles));
      read_member(entry);
      // libarchive would expand what it skips, out of the limit's sight.
      const bool can_seek = is_outermost() && archive_filter_count(reader_) == 1;
      while (!can_seek && !next_piece().empty()) continue;
    }
    return std::move(content_);
  }

 private:
  [[nodiscard]] bool is_outermost() const { return reader_ == expansion_.outermost; }

  [[noreturn]] void fail(const std::string& cause) {
    if (expansion_.refusal.empty()) expansion_.refusal = cause;
    throw Unreadable(expansion_.refusal);
  }

  // Empty at the member's end.
  std::string_view next_piece(size_t most = kArchivePiece) {
    const la_ssize_t count = archive_read_data(reader_, buffer_.data(), most);
    if (count < 0) fail(cause_in(reader_));
    expansion_.expanded += static_cast<uint64_t>(count);
    const auto consumed = static_cast<uint64_t>(archive_filter_bytes(expansion_.outermost, -1));
    if (expansion_.expanded > kFreeExpansion + (kLargestRatio * std::max(expansion_.file_size, consumed))) {
      fail(format("it expands to over {} times its size, which is the limit", kLargestRatio));
    }
    return {buffer_.data(), static_cast<size_t>(count)};
  }

  void read_member(archive_entry* entry) {
    const char* name = archive_entry_pathname(entry);
    const std::string path = normal_path(name == nullptr ? "" : name);
    if (base_name(path).starts_with(".wh.")) {
      content_.deletions.push_back(path);
    } else if (const char* target = archive_entry_symlink(entry); target != nullptr && is_inner_archive_name(path)) {
      content_.links[path] = normal_path(format("{}/{}", parent_path(path), target));
    } else if (archive_entry_filetype(entry) == AE_IFDIR) {
      return;
    } else if (is_inner_archive_name(path) || (path.ends_with(".json") && parent_path(path) == "/")) {
      read_packaging(path);
    } else if (const Interest interest = interest_in(path); interest != Interest::None) {
      ListedFile file = interest == Interest::Name ? ListedFile{} : read_content(path, interest);
      // An empty entry still hides the file of that name in a lower layer.
      const bool library = contains(base_name(path), ".so");
      if (says_something(path, file) || (library && !is_outermost())) content_.files[path] = std::move(file);
    }
  }

  ListedFile read_content(const std::string& path, Interest interest) {
    std::string_view piece = next_piece(interest == Interest::Text ? kLongestSettings : kMagicSize);
    if (interest == Interest::Text || !may_hold_gpu_code(piece)) {
      return interest == Interest::Text ? read_listed_file(Bytes::of_memory(piece), path, {}) : ListedFile{};
    }
    Spool spool;
    for (; !piece.empty(); piece = next_piece()) {
      if (const Status kept = spool.append(piece); !kept) fail(kept.error().message);
      if (spool.bytes().size() > kLargestMember) fail(format("{} is over the limit of 16 GiB", path));
    }
    return read_listed_file(spool.bytes(), path, {.texts = is_outermost()});
  }

  void read_packaging(const std::string& path) {
    pending_ = next_piece();
    if (pending_.starts_with('{') || pending_.starts_with('[')) {
      if (!is_outermost() || content_.documents.size() == kMostDocuments) return;
      std::string& text = content_.documents[path];
      for (; !pending_.empty() && text.size() < kLargestDocument; pending_ = next_piece()) text += pending_;
    } else if (looks_like_archive(pending_) && is_outermost()) {
      const ArchiveHandle inner = new_archive_reader();
      if (archive_read_open(inner.get(), this, nullptr, feed_inner, nullptr) != ARCHIVE_OK) {
        if (!expansion_.refusal.empty()) fail(expansion_.refusal);
        content_.files[path].problem = format("{}: {}", path, cause_in(inner.get()));
        return;
      }
      content_.inner[path] = ArchiveReader(inner.get(), expansion_).read();
    } else if (looks_like_archive(pending_)) {
      content_.inner[path] = {};  // Too deep to be opened.
    }
  }

  static la_ssize_t feed_inner(archive* /*inner*/, void* outer, const void** piece) try {
    auto& self = *static_cast<ArchiveReader*>(outer);
    const std::string_view next = self.pending_.empty() ? self.next_piece() : std::exchange(self.pending_, {});
    *piece = next.data();
    return static_cast<la_ssize_t>(next.size());
  } catch (const Unreadable&) {
    return ARCHIVE_FATAL;
  }

  archive* reader_;
  Expansion& expansion_;
  ArchiveContent content_;
  std::string buffer_ = std::string(kArchivePiece, '\0');
  std::string_view pending_;  // Read to learn a member's kind, and not yet used.
};

}  // namespace

bool looks_like_archive(std::string_view start) {
  constexpr size_t kTarMagicOffset = 257;
  for (const std::string_view magic : {"PK\x03\x04", "\x1f\x8b", "\x28\xb5\x2f\xfd", "\xfd\x37zXZ", "BZh", "!<arch>"}) {
    if (start.starts_with(magic)) return true;
  }
  return start.size() > kTarMagicOffset && start.substr(kTarMagicOffset).starts_with("ustar");
}

Result<ArchiveContent> read_archive(int descriptor, const std::string& name) try {
  struct stat status{};
  if (::fstat(descriptor, &status) != 0) return system_error(name, errno);
  const ArchiveHandle reader = new_archive_reader();
  if (archive_read_open_fd(reader.get(), descriptor, kArchivePiece) != ARCHIVE_OK) {
    throw Unreadable(cause_in(reader.get()));
  }
  Expansion expansion{reader.get(), static_cast<uint64_t>(status.st_size)};
  return ArchiveReader(reader.get(), expansion).read();
} catch (const Unreadable& damage) {
  return Error{format("{}: {}", name, damage.what())};
}

}  // namespace gpuready
