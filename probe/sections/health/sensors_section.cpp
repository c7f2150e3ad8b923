#include <cerrno>

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/parallel.hpp"
#include "probe/sections/health/jobs.hpp"
#include "probe/sections/health/memory_holders.hpp"
#include "probe/sections/health/sensors.hpp"

namespace gpuready {
namespace {

constexpr const char* kKfdFolder = "/sys/class/kfd/kfd";

// KFD's ids of the GPUs on which this process has queues or memory. Merely listing the GPUs gives it neither.
Strings gpus_used_by(const std::string& process) {
  Strings used;
  for (const std::string& name : list_directory(process).value_or({})) {
    if (name.starts_with("vram_") && read_number(format("{}/{}", process, name)) > 0) used.push_back(name.substr(5));
  }
  for (const std::string& queue : glob_paths(process + "/queues/*/gpuid")) {
    add_once(used, read_attribute(queue).value_or(""));
  }
  return used;
}

void read_kfd_processes(const ProbeInput& in, std::vector<CardHealth>& cards) {
  const auto processes = list_directory(format("{}/proc", kKfdFolder));
  if (!processes) return;
  StringMap card_by_kfd_id;
  std::map<std::string, std::vector<int64_t>> pids;
  for (const Gpu& gpu : in.known.gpus) {
    if (!gpu.kfd_node) continue;
    pids[gpu.card()] = {};
    if (processes->empty()) continue;
    const auto id = read_attribute(format("{}/topology/nodes/{}/gpu_id", kKfdFolder, *gpu.kfd_node));
    if (id) card_by_kfd_id[*id] = gpu.card();
  }
  for (const std::string& pid : *processes) {
    Strings held;
    for (const std::string& id : gpus_used_by(format("{}/proc/{}", kKfdFolder, pid))) {
      add_once(held, lookup(card_by_kfd_id, id));
    }
    for (const std::string& card : held) pids[card].push_back(parse_integer(pid).value_or(0));
  }
  for (CardHealth& health : cards) {
    if (!pids.contains(health.card)) continue;
    health.processes = static_cast<int>(pids[health.card].size());
    health.jobs = name_jobs(in, pids[health.card]);
  }
}

void read_health(const ProbeInput& in, Snapshot& out) {
  std::vector<CardHealth> cards = read_each_card(in, in.known.bound_gpus(), read_card_sensors, out);
  if (in.known.kfd.present) read_kfd_processes(in, cards);
  for (CardHealth& health : cards) {
    const auto gpu = std::ranges::find(in.known.gpus, health.card, &Gpu::card);
    if (gpu != in.known.gpus.end()) read_amd_memory_use(in, *gpu, health);
  }
  out.health.sysfs = std::move(cards);
}

const Section kHealthSection("health", {"health"}, read_health);

}  // namespace

std::vector<CardHealth> read_each_card(const ProbeInput& in, const std::vector<const Gpu*>& gpus,
                                       const std::function<CardHealth(const Gpu&)>& read, Snapshot& out) {
  constexpr size_t kMostThreads = 32;
  std::vector<const Gpu*> awake;
  for (const Gpu* gpu : gpus) {
    const bool seen = std::ranges::any_of(awake, [&](const Gpu* other) { return other->card() == gpu->card(); });
    if (!seen && !gpu->asleep) awake.push_back(gpu);
  }
  if (awake.empty()) return {};
  const auto limit = std::min(in.time_left() * 3 / 4, std::chrono::milliseconds(5000));
  auto results = gather_within<CardHealth>(limit, awake.size(), kMostThreads,
                                           [awake, read](size_t index) { return read(*awake[index]); });
  std::vector<CardHealth> cards;
  for (size_t index = 0; index < awake.size(); ++index) {
    if (auto& result = results[index]) {
      cards.push_back(std::move(*result));
      continue;
    }
    const std::string what = "sensors of " + awake[index]->card();
    note_unread(out, what, {format("the {} did not answer within {} ms", what, limit.count()), ETIMEDOUT},
                {"sudo", "dmesg"});
  }
  return cards;
}

}  // namespace gpuready
