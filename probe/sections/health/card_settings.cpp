#include "probe/sections/health/card_settings.hpp"

#include <array>
#include <cstring>

#include "base/files.hpp"
#include "base/format.hpp"

namespace gpuready {
namespace {

// The last of lines such as "2: 1700Mhz *".
std::string top_clock(const std::string& levels) {
  const Strings row = words(levels.substr(levels.rfind('\n') + 1));
  const std::string clock = row.size() < 2 ? "" : lower(row[1]);
  return clock.ends_with("mhz") ? clock.substr(0, clock.size() - 3) : "";
}

// Only formats 1.7 and 1.8 of gpu_metrics have the links' state at a fixed place.
std::optional<int> live_xgmi_links(const std::string& folder) {
  constexpr size_t kStatusOffset = 264;
  constexpr uint16_t kDown = 0;
  constexpr uint16_t kUp = 1;
  std::array<uint16_t, 8> states{};
  const std::string table = read_file(folder + "/gpu_metrics").value_or("");
  if (table.size() < kStatusOffset + sizeof states || table[2] != 1 || (table[3] != 7 && table[3] != 8)) return {};
  std::memcpy(states.data(), &table[kStatusOffset], sizeof states);
  if (!has(states, kUp) && !has(states, kDown)) return std::nullopt;
  return static_cast<int>(std::ranges::count(states, kUp));
}

// Never xgmi_error, which a read sets back to zero.
std::optional<int> xgmi_links(const std::string& folder) {
  if (const auto live = live_xgmi_links(folder)) return live;
  const Strings to_each_peer = words(read_attribute(folder + "/xgmi_num_links").value_or(""));
  if (to_each_peer.empty()) return std::nullopt;
  int trained = 0;
  for (const std::string& count : to_each_peer) trained += static_cast<uint8_t>(parse_unsigned(count, 16).value_or(0));
  return trained;
}

}  // namespace

void read_card_settings(const Gpu& gpu, CardHealth& health) {
  using namespace card_setting;
  const auto read = [&](const std::string& file) { return read_attribute(gpu.sysfs + '/' + file).value_or(""); };
  StringMap& settings = health.settings;
  settings[kBoard] = trim(read("subsystem_vendor") + ' ' + read("subsystem_device"));
  if (gpu.driver == "amdgpu") {
    settings.insert({{kVbios, read("vbios_version")},
                     {kPerformanceLevel, read("power_dpm_force_performance_level")},
                     {kClock, top_clock(read("pp_dpm_sclk"))},
                     {kComputePartition, read("current_compute_partition")},
                     {kMemoryPartition, read("current_memory_partition")}});
    for (const std::string& file : list_directory(gpu.sysfs + "/fw_version").value_or({})) {
      const std::string version = read("fw_version/" + file);
      // Older kernels list the parts that the chip lacks, as zero.
      if (parse_unsigned(version, 16) > 0U) settings[kFirmware + replace_all(file, "_fw_version", "")] = version;
    }
    if (gpu.hive_id != 0) health.fabric_links = xgmi_links(gpu.sysfs);
  }
  std::erase_if(settings, [](const auto& setting) { return setting.second.empty(); });
}

}  // namespace gpuready
