#include "probe/sections/health/sensors.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/format.hpp"
#include "probe/sections/health/card_settings.hpp"

namespace gpuready {
namespace {

std::optional<uint64_t> read_count(const std::string& path) {
  return parse_unsigned(read_attribute(path).value_or(""));
}

// A sensor that is off reads 0 or 511 degrees.
std::optional<double> read_celsius(const std::string& path) {
  const int64_t millidegrees = read_number(path).value_or(0);
  if (millidegrees <= 0 || millidegrees >= 200'000) return std::nullopt;
  return static_cast<double>(millidegrees) / 1e3;
}

std::optional<double> read_watts(const std::string& path) {
  const auto microwatts = read_count(path);
  return microwatts ? std::optional(static_cast<double>(*microwatts) / 1e6) : std::nullopt;
}

void read_hwmon(const std::string& folder, CardHealth& health) {
  const Strings names = list_directory(folder).value_or({});
  const auto read = [&](const std::string& name, auto reader) {
    return has(names, name) ? reader(format("{}/{}", folder, name)) : std::nullopt;
  };
  for (const std::string& name : names) {
    if (!name.starts_with("temp") || !name.ends_with("_input")) continue;
    const auto celsius = read(name, read_celsius);
    if (!celsius) continue;
    const std::string stem = name.substr(0, name.find('_'));
    health.temperatures.push_back({read_attribute(format("{}/{}_label", folder, stem)).value_or(stem), *celsius,
                                   read(stem + "_crit", read_celsius), read(stem + "_emergency", read_celsius)});
  }
  health.power_watts = read("power1_average", read_watts);
  if (!health.power_watts) health.power_watts = read("power1_input", read_watts);
  health.power_limit_watts = read("power1_cap", read_watts);
}

// Lines "ue: N", "ce: N" and "de: N", or else a sentence that says why there are none.
void read_error_counter(const std::string& path, CardHealth& health) {
  for (const std::string& line : lines(read_attribute(path).value_or(""))) {
    const Strings parts = split(line, ':');
    const auto count = parts.size() == 2 ? parse_unsigned(trim(parts[1])) : std::nullopt;
    if (!count || !has(Strings{"ue", "ce", "de"}, parts[0])) continue;
    // The memory controller counts the poison that it makes. Any other block counts the poison that it has read.
    const bool is_unread = parts[0] == "de" && contains(base_name(path), "umc");
    auto& total = parts[0] == "ce" ? health.ecc_correctable
                  : is_unread      ? health.ecc_deferred
                                   : health.ecc_uncorrectable;
    total = total.value_or(0) + *count;
    if (*count > 0) health.ecc_sources.push_back(format("ras/{} has {}", base_name(path), line));
  }
}

void read_ras(const std::string& folder, CardHealth& health) {
  const Strings names = list_directory(folder).value_or({});
  for (const std::string& name : names) {
    // Where a block has both kinds of file, they count the same errors.
    const bool newer_kind = name.starts_with("aca_") && !has(names, name.substr(4) + "_err_count");
    if (newer_kind || name.ends_with("_err_count")) read_error_counter(format("{}/{}", folder, name), health);
  }
  if (!has(names, "gpu_vram_bad_pages")) return;
  // "F" proves nothing: older kernels, 6.1 among them, look up the wrong address and say it of every retired page.
  for (const std::string& page : lines(read_attribute(folder + "/gpu_vram_bad_pages").value_or(""))) {
    health.repair_pending |= page.ends_with(": P");
  }
}

// A device that has left the bus reads as all ones. A virtual function's ids always do, but not its class.
bool config_is_all_ones(const std::string& folder) {
  const FileDescriptor config(::open((folder + "/config").c_str(), O_RDONLY | O_CLOEXEC));
  std::string header(12, '\0');
  return config && ::read(config.get(), header.data(), header.size()) > 0 && header == std::string(12, '\xff');
}

}  // namespace

CardHealth read_card_sensors(const Gpu& gpu) {
  CardHealth health{.card = gpu.card()};
  if (gpu.sysfs.empty()) return health;
  if (!gpu.pci.empty() && config_is_all_ones(gpu.sysfs)) {
    health.unreachable = gpu.sysfs + "/config reads as all ones";
    return health;
  }
  health.link = read_pcie_link(gpu);
  read_card_settings(gpu, health);
  for (const std::string& name : list_directory(gpu.sysfs + "/hwmon").value_or({})) {
    if (health.temperatures.empty()) read_hwmon(format("{}/hwmon/{}", gpu.sysfs, name), health);
  }
  if (gpu.driver != "amdgpu") return health;
  const auto busy = read_count(gpu.sysfs + "/gpu_busy_percent");
  if (busy && *busy <= 100) health.busy_percent = static_cast<int>(*busy);
  health.memory_used = read_count(gpu.sysfs + "/mem_info_vram_used");
  if (gpu.vram_bytes > 0 && !gpu.partition) {
    health.memory_total = gpu.vram_bytes;
  } else {
    health.memory_total = read_count(gpu.sysfs + "/mem_info_vram_total");
  }
  health.pcie_replays = read_count(gpu.sysfs + "/pcie_replay_count");
  read_ras(gpu.sysfs + "/ras", health);
  return health;
}

}  // namespace gpuready
