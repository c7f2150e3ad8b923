// What only the driver can say of a GPU: its name and memory, through sysfs and libdrm, and its CPUs, through hwloc.

#include <amdgpu.h>
#include <fcntl.h>
#include <hwloc.h>
#include <xf86drm.h>

#include <cerrno>
#include <cstdlib>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/parallel.hpp"
#include "probe/dynamic/open_library.hpp"
#include "probe/section.hpp"

#define GPUREADY_CALL(library, function) (library)->find<decltype(function)>(#function)

namespace gpuready {
namespace {

constexpr size_t kDetailThreads = 8;

// hwloc's plugins would load OpenCL drivers into this process. This runs before any thread can read the variables.
[[maybe_unused]] const int kHwlocPluginsOff = ::setenv("HWLOC_PLUGINS_PATH", "", 1);

struct CardDetails {
  std::string name;
  std::string drm_version;
  uint64_t vram_bytes = 0;
};

std::string amd_marketing_name(int render_node) {
  const auto amdgpu = open_if_safe("libdrm_amdgpu.so.1");
  uint32_t major = 0;
  uint32_t minor = 0;
  amdgpu_device_handle device = nullptr;
  if (!amdgpu || GPUREADY_CALL(amdgpu, amdgpu_device_initialize)(render_node, &major, &minor, &device) != 0) return "";
  const char* known = GPUREADY_CALL(amdgpu, amdgpu_get_marketing_name)(device);
  std::string name = known == nullptr ? "" : known;
  GPUREADY_CALL(amdgpu, amdgpu_device_deinitialize)(device);
  return name;
}

void ask_libdrm(const Gpu& gpu, CardDetails& details) {
  const auto drm = open_if_safe("libdrm.so.2");
  const FileDescriptor node(::open(gpu.render_node.c_str(), O_RDWR | O_CLOEXEC));
  drmVersion* version = drm && node ? GPUREADY_CALL(drm, drmGetVersion)(node.get()) : nullptr;
  if (version == nullptr) return;
  details.drm_version = format("{}.{}.{}", version->version_major, version->version_minor, version->version_patchlevel);
  GPUREADY_CALL(drm, drmFreeVersion)(version);
  if (gpu.driver == "amdgpu" && details.name.empty()) details.name = amd_marketing_name(node.get());
}

CardDetails read_card_details(const Gpu& gpu, bool quick) {
  CardDetails details;
  if (gpu.driver == "amdgpu") details.vram_bytes = read_number(gpu.sysfs + "/mem_info_vram_total").value_or(0);
  if (gpu.asleep) return details;
  if (gpu.driver == "amdgpu") details.name = read_attribute(gpu.sysfs + "/product_name").value_or("");
  if (!quick && !gpu.render_node.empty() && gpu.driver != "nvidia") ask_libdrm(gpu, details);
  return details;
}

// I/O discovery stays off, since it reads link files that can block: sysfs has already said which node a GPU is on.
void add_local_cpus(std::vector<Gpu>& gpus) {
  const auto hwloc = open_if_safe("libhwloc.so.15");
  hwloc_topology_t topology = nullptr;
  if (!hwloc || GPUREADY_CALL(hwloc, hwloc_topology_init)(&topology) != 0) return;
  GPUREADY_CALL(hwloc, hwloc_topology_set_all_types_filter)(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
  const bool loaded = GPUREADY_CALL(hwloc, hwloc_topology_load)(topology) == 0;
  hwloc_obj_t node =
      loaded ? GPUREADY_CALL(hwloc, hwloc_get_obj_by_depth)(topology, HWLOC_TYPE_DEPTH_NUMANODE, 0) : nullptr;
  for (; node != nullptr; node = node->next_cousin) {
    char cpus[512] = "";
    GPUREADY_CALL(hwloc, hwloc_bitmap_list_snprintf)(cpus, sizeof cpus, node->cpuset);
    for (Gpu& gpu : gpus) {
      if (gpu.numa_node == static_cast<int>(node->os_index)) gpu.local_cpus = cpus;
    }
  }
  GPUREADY_CALL(hwloc, hwloc_topology_destroy)(topology);
}

void read_gpu_details(const ProbeInput& in, Snapshot& out) {
  out.gpus = in.known.gpus;
  std::vector<const Gpu*> cards = in.known.bound_gpus();
  cards.erase(std::ranges::unique(cards, {}, &Gpu::card).begin(), cards.end());
  const auto answers = gather_within<CardDetails>(in.time_left(), cards.size(), kDetailThreads, [cards, &in](size_t i) {
    return read_card_details(*cards[i], in.request.quick);
  });
  for (size_t i = 0; i < cards.size(); ++i) {
    const auto& details = answers[i];
    if (!details) note_unread(out, "details of " + cards[i]->card(), {"its driver did not answer in time", ETIMEDOUT});
    for (Gpu& gpu : out.gpus) {
      if (!details || gpu.card() != cards[i]->card()) continue;
      // libdrm calls every chip that it does not know "AMD Radeon Graphics".
      if (!details->name.empty() && (gpu.name.empty() || details->name != "AMD Radeon Graphics"))
        gpu.name = details->name;
      gpu.drm_version = details->drm_version;
      gpu.vram_bytes = details->vram_bytes;
    }
  }
  const bool on_numa = std::ranges::any_of(out.gpus, [](const Gpu& gpu) { return gpu.numa_node.has_value(); });
  if (on_numa && !in.request.quick) add_local_cpus(out.gpus);
}

const Section kGpuDetailsSection{"details", {"gpus"}, read_gpu_details};

}  // namespace
}  // namespace gpuready
