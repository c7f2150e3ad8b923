#include "daemon/amd_health.hpp"

#include "base/files.hpp"
#include "daemon/drain.hpp"

namespace gpuready {
namespace {

// A string or a message, in protobuf's encoding.
std::string protobuf_field(int number, const std::string& value) {
  constexpr int kLengthDelimited = 2;
  std::string field(1, static_cast<char>(number << 3 | kLengthDelimited));
  size_t length = value.size();
  for (; length >= 0x80; length >>= 7) field += static_cast<char>(length | 0x80);
  return field + static_cast<char>(length) + value;
}

// The plugin knows a card's first partition by the card's address, and each other by its platform device.
std::string plugins_name(const Gpu& gpu) {
  if (!gpu.partition || gpu.render_node.empty()) return gpu.card();
  const Strings found = glob_paths("/sys/devices/platform/amdgpu_xcp*/drm/" + base_name(gpu.render_node));
  return found.empty() ? gpu.card() : base_name(parent_path(parent_path(found.front())));
}

}  // namespace

AmdHealth::AmdHealth(const std::string& state_folder) {
  if (state_folder.empty()) return;
  path_ = state_folder + "/unhealthy-cards";
  out_ = words(read_regular_file(path_).value_or(""));
}

std::string AmdHealth::answer(const Examination& examination, bool brake_passed, Instant now) {
  enum Field : uint8_t { kState = 1, kId = 1, kUuid = 2, kHealth = 3, kDevice = 5 };
  std::string response;
  if (!examination.report) return response;
  const Strings was_out = std::exchange(out_, {});
  for (const GpuStatus& card : assess_cards(examination, now)) {
    if (card.gpu.vendor != Vendor::Amd && !card.lost) continue;
    const bool out = card_should_be_out(card.health, brake_passed).value_or(has(was_out, card.gpu.card()));
    if (out) out_.push_back(card.gpu.card());
    for (const std::string& id : card.ids) {
      const Gpu& gpu = card.lost ? card.gpu : *examination.report->snapshot.gpu(id);
      response += protobuf_field(kState, protobuf_field(kId, std::to_string(gpu.index)) +
                                             protobuf_field(kUuid, bytes_as_utf8(gpu.uuid.text)) +
                                             protobuf_field(kHealth, out ? "unhealthy" : "healthy") +
                                             protobuf_field(kDevice, plugins_name(gpu)));
    }
  }
  if (out_ != was_out && !path_.empty()) static_cast<void>(replace_file(path_, join(out_, "\n")));
  return response;
}

}  // namespace gpuready
