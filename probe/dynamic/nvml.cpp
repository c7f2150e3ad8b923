#include <cerrno>

#include "base/format.hpp"
#include "knowledge/vendors.hpp"
#include "probe/dynamic/nvml_api.hpp"
#include "probe/dynamic/open_library.hpp"
#include "probe/sections/health/jobs.hpp"
#include "probe/sections/health/memory_holders.hpp"
#include "probe/sections/health/sensors.hpp"

namespace gpuready {
namespace {

// Where the machine shows no PCI bus, a GPU is known by its UUID or by the number of its node.
int find_nvml_device(const nvml::Library& library, const Gpu& gpu, nvml::Device& device) {
  const int status = library.call("nvmlDeviceGetHandleByPciBusId_v2", gpu.pci.c_str(), &device);
  if (status == nvml::kSuccess || status == nvml::kGpuIsLost) return status;
  if (library.call("nvmlDeviceGetHandleByUUID", gpu.uuid.text.c_str(), &device) == nvml::kSuccess)
    return nvml::kSuccess;
  const unsigned count = library.get<unsigned>("nvmlDeviceGetCount_v2").value_or(0);
  for (unsigned index = 0; index < count; ++index) {
    if (library.call("nvmlDeviceGetHandleByIndex_v2", index, &device) != nvml::kSuccess) continue;
    const auto minor = library.get<unsigned>("nvmlDeviceGetMinorNumber", device);
    if (minor && gpu.vendor_node == format("/dev/nvidia{}", *minor)) return nvml::kSuccess;
  }
  return status;
}

void read_nvml_load(const nvml::Library& library, nvml::Device device, CardHealth& health) {
  if (const auto load = library.get<nvml::Utilization>("nvmlDeviceGetUtilizationRates", device)) {
    health.busy_percent = static_cast<int>(load->gpu);
  }
  if (const auto memory = library.get<nvml::Memory>("nvmlDeviceGetMemoryInfo", device)) {
    health.memory_used = memory->used;
    health.memory_total = memory->total;
  }
  // Asked to fill an empty list, it gives the count.
  for (const char* name : {"nvmlDeviceGetComputeRunningProcesses_v3", "nvmlDeviceGetComputeRunningProcesses"}) {
    unsigned count = 0;
    const int status = library.call(name, device, &count, static_cast<void*>(nullptr));
    if (status != nvml::kSuccess && status != nvml::kInsufficientSize) continue;
    health.processes = static_cast<int>(count);
    break;
  }
}

// `kind` is "Compute" or "Graphics".
std::vector<nvml::Process> nvml_processes(const nvml::Library& library, nvml::Device device, const char* kind) {
  constexpr unsigned kMostProcesses = 1024;
  for (const char* version : {"v3", "v2"}) {
    std::vector<nvml::Process> processes(kMostProcesses);
    unsigned count = kMostProcesses;
    const std::string name = format("nvmlDeviceGet{}RunningProcesses_{}", kind, version);
    if (library.call(name.c_str(), device, &count, processes.data()) != nvml::kSuccess) continue;
    processes.resize(std::min(count, kMostProcesses));
    return processes;
  }
  return {};
}

void read_nvml_jobs(const ProbeInput& in, const nvml::Library& library, nvml::Device device, CardHealth& health) {
  if (!in.request.find_jobs || health.processes.value_or(0) == 0) return;
  std::vector<int64_t> pids;
  for (const nvml::Process& one : nvml_processes(library, device, "Compute")) pids.push_back(one.pid);
  health.jobs = name_jobs(in, pids);
}

void read_nvml_holders(const ProbeInput& in, const nvml::Library& library, nvml::Device device, CardHealth& health) {
  MemoryUse use{.used = health.memory_used.value_or(0), .total = health.memory_total.value_or(0)};
  if (!worth_naming_holders(in.request, use.used, use.total)) return;
  MemoryByProcess memory;
  for (const char* kind : {"Compute", "Graphics"}) {
    for (const nvml::Process& one : nvml_processes(library, device, kind)) {
      memory[one.pid] = one.memory > use.total ? 0 : one.memory;
    }
  }
  use.holders = largest_holders(memory, !in.known.in_container());
  health.memory_use = std::move(use);
}

void read_nvml_heat(const nvml::Library& library, nvml::Device device, CardHealth& health) {
  const auto limit = [&](int which) {
    return library.get<unsigned>("nvmlDeviceGetTemperatureThreshold", device, which);
  };
  if (const auto celsius = library.get<unsigned>("nvmlDeviceGetTemperature", device, nvml::kDieSensor)) {
    health.temperatures.push_back(
        {"gpu", static_cast<double>(*celsius), limit(nvml::kSlowdownThreshold), limit(nvml::kShutdownThreshold)});
  }
  const auto watts = [&](const char* name) {
    const auto milliwatts = library.get<unsigned>(name, device);
    return milliwatts ? std::optional(*milliwatts / 1e3) : std::nullopt;
  };
  health.power_watts = watts("nvmlDeviceGetPowerUsage");
  health.power_limit_watts = watts("nvmlDeviceGetEnforcedPowerLimit");
  const auto reasons = library.get<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons", device).value_or(0);
  health.thermal_slowdown = (reasons & nvml::kThermalSlowdown) != 0;
  health.power_brake = (reasons & nvml::kPowerBrake) != 0;
}

void read_nvml_errors(const nvml::Library& library, nvml::Device device, CardHealth& health) {
  const auto errors = [&](int type) {
    return library.get<unsigned long long>("nvmlDeviceGetTotalEccErrors", device, type, nvml::kSinceDriverLoad);
  };
  health.ecc_correctable = errors(nvml::kCorrected);
  health.ecc_uncorrectable = errors(nvml::kUncorrected);
  if (const uint64_t count = health.ecc_uncorrectable.value_or(0); count > 0) {
    health.ecc_sources.push_back(
        format("NVML counts {} since the driver was loaded", counted(count, "uncorrected error")));
  }
  unsigned rows = 0;
  unsigned pending = 0;
  unsigned failed = 0;
  if (library.call("nvmlDeviceGetRemappedRows", device, &rows, &rows, &pending, &failed) != nvml::kSuccess) {
    pending = library.get<unsigned>("nvmlDeviceGetRetiredPagesPendingStatus", device).value_or(0);
    failed = 0;
  }
  health.repair_pending = pending != 0;
  health.repair_failed = failed != 0;
}

void read_nvml_modes(const nvml::Library& library, nvml::Device device, CardHealth& health) {
  health.compute_prohibited = library.get<unsigned>("nvmlDeviceGetComputeMode", device) == nvml::kComputeProhibited;
  unsigned mig = 0;
  if (!library.get<unsigned>("nvmlDeviceGetMigMode", device, &mig) || mig == 0) return;
  int instances = 0;
  const unsigned most = library.get<unsigned>("nvmlDeviceGetMaxMigDeviceCount", device).value_or(0);
  for (unsigned index = 0; index < most; ++index) {
    if (library.get<nvml::Device>("nvmlDeviceGetMigDeviceHandleByIndex", device, index)) ++instances;
  }
  health.mig_instances = instances;
}

void read_nvml_settings(const nvml::Library& library, nvml::Device device, CardHealth& health) {
  using namespace card_setting;
  char version[nvml::kVersionSize + 1] = {};
  if (library.call("nvmlDeviceGetVbiosVersion", device, version, nvml::kVersionSize) == nvml::kSuccess) {
    health.settings[kVbios] = version;
  }
  if (library.call("nvmlDeviceGetGspFirmwareVersion", device, version) == nvml::kSuccess) {
    health.settings[std::string(kFirmware) + "gsp"] = version;
  }
  if (const auto clock = library.get<unsigned>("nvmlDeviceGetApplicationsClock", device, nvml::kSmClock)) {
    health.settings[kClock] = std::to_string(*clock);
  }
}

void read_nvml_fabric(const nvml::Library& library, nvml::Device device, CardHealth& health) {
  const auto action = library.field(device, nvml::kRecoveryActionField);
  if (action && *action < all_names<RecoveryAction>().size()) {
    health.recovery_action = static_cast<RecoveryAction>(*action);
  }
  const unsigned links = library.field(device, nvml::kLinkCountField).value_or(nvml::kMostLinks);
  for (unsigned link = 0; link < std::min(links, nvml::kMostLinks); ++link) {
    // Only the field tells a link that sleeps from one that is down. Either way, 0 is down.
    auto state = library.field(device, nvml::kLinkStateField, link);
    if (state.value_or(0) == 0) state = library.get<unsigned>("nvmlDeviceGetNvLinkState", device, link);
    if (state) health.fabric_links = health.fabric_links.value_or(0) + (*state == 0 ? 0 : 1);
  }
}

CardHealth read_nvml_card(const ProbeInput& in, const nvml::Library& library, const Gpu& gpu) {
  CardHealth health = read_card_sensors(gpu);
  nvml::Device device = nullptr;
  int status = find_nvml_device(library, gpu, device);
  nvml::Memory memory{};
  if (status == nvml::kSuccess && library.call("nvmlDeviceGetMemoryInfo", device, &memory) == nvml::kGpuIsLost) {
    status = nvml::kGpuIsLost;
  }
  if (status == nvml::kGpuIsLost) health.unreachable = "NVML: " + library.describe(status);
  if (status != nvml::kSuccess) return health;
  for (const auto read :
       {read_nvml_load, read_nvml_heat, read_nvml_errors, read_nvml_modes, read_nvml_settings, read_nvml_fabric})
    read(library, device, health);
  read_nvml_holders(in, library, device, health);
  read_nvml_jobs(in, library, device, health);
  health.pcie_replays = library.get<unsigned>("nvmlDeviceGetPcieReplayCounter", device);
  return health;
}

// The probe may be root's, so the subject's LD_LIBRARY_PATH is not followed.
Result<SharedLibrary> open_nvml() {
  for (const char* folder : {"", "/usr/local/nvidia/lib64/", "/usr/lib/wsl/lib/"}) {
    auto library = open_if_safe(format("{}libnvidia-ml.so.1", folder));
    if (library) return library;
    if (library.error().code == EPERM) return Error{"libnvidia-ml.so.1 was not loaded: " + library.error().message};
  }
  return Error{"libnvidia-ml.so.1 could not be loaded, so NVIDIA's sensors were not read"};
}

void read_nvml(const ProbeInput& in, Snapshot& out) {
  std::vector<const Gpu*> gpus = in.known.bound_gpus(Vendor::Nvidia);
  std::erase_if(gpus,
                [](const Gpu* gpu) { return is_display_driver(gpu->driver) || (gpu->integrated && gpu->pci.empty()); });
  const bool wanted = !in.request.quick || in.request.all_health;
  // Starting the library wakes every GPU.
  if (!wanted || gpus.empty() || std::ranges::any_of(gpus, &Gpu::asleep)) return;
  const auto opened = open_nvml();
  if (!opened) {
    out.unchecked.push_back({"NVML", Reason::Absent, opened.error().message, {"nvidia-smi"}});
    return;
  }
  const nvml::Library library(*opened);
  if (const int status = library.call("nvmlInit_v2"); status != nvml::kSuccess) {
    note_unread(out, "NVML", {"nvmlInit: " + library.describe(status), EIO}, {"nvidia-smi"});
    return;
  }
  out.health.nvml =
      read_each_card(in, gpus, [&in, library](const Gpu& gpu) { return read_nvml_card(in, library, gpu); }, out);
}

const Section kNvmlSection("nvml", {"health"}, read_nvml);

}  // namespace
}  // namespace gpuready
