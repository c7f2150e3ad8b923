#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "inspect/code/formats.hpp"

namespace gpuready {
namespace {

constexpr uint64_t kLargestPackIndex = uint64_t{64} << 20;
constexpr uint64_t kLargestPackReference = 64 << 10;
constexpr size_t kMostPackPaths = 256;

// Collects the strings under one key of a MessagePack map. It builds no tree: an archive's index lists every kernel.
class ListUnderKey : public nlohmann::json_sax<nlohmann::json> {
 public:
  explicit ListUnderKey(std::string wanted) : wanted_(std::move(wanted)) {}

  bool key(std::string& name) override {
    if (depth_ == 1) inside_ = name == wanted_;
    return true;
  }
  bool string(std::string& text) override {
    if (inside_) found.push_back(text);
    return found.size() <= kMostPackPaths;
  }
  bool start_object(size_t /*size*/) override { return ++depth_ < kDeepest; }
  bool start_array(size_t /*size*/) override { return ++depth_ < kDeepest; }
  bool end_object() override { return depth_-- > 0; }
  bool end_array() override { return depth_-- > 0; }
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(int64_t /*value*/) override { return true; }
  bool number_unsigned(uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool parse_error(size_t /*at*/, const std::string& /*token*/, const nlohmann::json::exception& /*why*/) override {
    return false;
  }

  Strings found;

 private:
  static constexpr int kDeepest = 16;
  std::string wanted_;
  int depth_ = 0;
  bool inside_ = false;
};

Strings packed_list(const std::string& message_pack, const char* key) {
  ListUnderKey list(key);
  const bool whole = nlohmann::json::sax_parse(message_pack, &list, nlohmann::json::input_format_t::msgpack, false);
  if (!whole || list.found.empty()) throw Unreadable(format("its kpack index is damaged, or has no {}", key));
  return std::move(list.found);
}

}  // namespace

void read_kernel_pack_reference(const Bytes& section, GpuBinary& binary) {
  binary.kernel_packs = packed_list(section.read_some(0, kLargestPackReference), "kpack_search_paths");
}

void read_kernel_pack(const Bytes& bytes, GpuBinary& binary) {
  const std::string header = bytes.read(0, 16);
  const auto version = field_at<uint32_t>(header, 4);
  if (version != 1) throw Unreadable(format("it is a kpack archive of version {}; version 1 is known", version));
  const Bytes index = bytes.from(field_at<uint64_t>(header, 8));
  if (index.size() > kLargestPackIndex) throw Unreadable("its kpack index is over the limit of 64 MiB");
  for (const std::string& target : packed_list(index.read(0, index.size()), "gfx_arches")) add_target(target, binary);
}

}  // namespace gpuready
