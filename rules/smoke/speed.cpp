// A GPU is judged against its own link and its twins, never against a data sheet.

#include "queries/load.hpp"
#include "rules/smoke/rows.hpp"
#include "rules/topic.hpp"

namespace gpuready {
namespace {

// Twins differ by a few percent. A sound link carries about 0.8 of its raw rate, and half of that from far memory.
constexpr double kLeastShareOfTwin = 0.7;
constexpr double kLeastShareOfLink = 0.25;

double figure(const SmokeResult& row, const std::string& name) {
  const auto found = row.measured.find(name);
  return found == row.measured.end() ? 0 : found->second;
}

// The GPU of a bandwidth test that had it alone, or null.
const Gpu* measured_gpu(const Snapshot& machine, const SmokeResult& row) {
  const Gpu* gpu = machine.gpu(row.gpu);
  if (gpu == nullptr || row.test != "bandwidth" || row.status != SmokeStatus::Passed) return nullptr;
  const CardHealth* health = machine.health.card(gpu->card());
  return health != nullptr && held_by_job(*health) ? nullptr : gpu;
}

bool are_twins(const Gpu& one, const Gpu& other) {
  const auto model = [](const Gpu& gpu) {
    return std::tuple(gpu.vendor_id, gpu.device_id, gpu.compute_units, gpu.vram_bytes, gpu.partition.has_value());
  };
  return model(one) == model(other);
}

// At the width that it has now, since pcie-link-degraded reports a narrow link, and at its speed under load.
double link_gigabytes_a_second(const PcieLink& link) {
  constexpr double kCommonSlotSpeed = 8;  // A virtual machine hides the slot, which may be older than the card.
  const double slot_speed = link.slot_speed > 0 ? link.slot_speed : std::max(link.speed, kCommonSlotSpeed);
  const double speed = std::min(link.max_speed, slot_speed);
  const double payload_share = speed < 8 ? 8.0 / 10 : 128.0 / 130;
  return speed * payload_share * link.width / 8;
}

Finding slow_gpu(const Gpu& gpu, std::string summary, std::string evidence, std::string advice) {
  return {.id = id::kGpuSlow,
          .severity = Severity::Warning,
          .gpus = {gpu.id},
          .summary = std::move(summary),
          .evidence = {std::move(evidence)},
          .fix = {{std::move(advice)},
                  {"Measure again while nothing else runs.", {"gpuready", "smoke", "--test", "bandwidth"}}}};
}

void check_against_twins(const Snapshot& machine, Findings& findings) {
  for (const SmokeResult& row : machine.smoke) {
    const Gpu* gpu = measured_gpu(machine, row);
    if (gpu == nullptr) continue;
    const SmokeResult* best = &row;
    for (const SmokeResult& other : machine.smoke) {
      const Gpu* twin = measured_gpu(machine, other);
      if (twin == nullptr || other.runtime != row.runtime || !are_twins(*gpu, *twin)) continue;
      if (figure(other, "kernel_gb_s") > figure(*best, "kernel_gb_s")) best = &other;
    }
    if (figure(row, "kernel_gb_s") >= kLeastShareOfTwin * figure(*best, "kernel_gb_s")) continue;
    findings.push_back(slow_gpu(*gpu, "A GPU's memory is much slower than that of an identical GPU beside it.",
                                format("{} moves {:.4g} GB/s, and {} moves {:.4g}", gpu->id, figure(row, "kernel_gb_s"),
                                       best->gpu, figure(*best, "kernel_gb_s")),
                                "Compare its temperature, power limit and clocks with the other's."));
  }
}

void check_against_link(const Snapshot& machine, Findings& findings) {
  for (const SmokeResult& row : machine.smoke) {
    const Gpu* gpu = measured_gpu(machine, row);
    const CardHealth* health = gpu == nullptr || gpu->integrated ? nullptr : machine.health.card(gpu->card());
    if (health == nullptr || !health->link || !row.measured.contains("upload_gb_s")) continue;
    const double capacity = link_gigabytes_a_second(*health->link);
    if (figure(row, "upload_gb_s") >= kLeastShareOfLink * capacity) continue;
    findings.push_back(slow_gpu(*gpu, "Uploads to a GPU are much slower than its PCIe link allows.",
                                format("{} takes {:.3g} GB/s over an x{} link that carries {:.3g}", gpu->id,
                                       figure(row, "upload_gb_s"), health->link->width, capacity),
                                "Look for a slower link above it: a chipset slot, a riser or a Thunderbolt dock."));
  }
}

const Topic kSpeed{
    {{.id = id::kGpuSlow,
      .title = "A GPU is much slower than it should be",
      .meaning = "`gpuready smoke --deep` measured less than 70% of the memory bandwidth of an identical GPU in this "
                 "machine, or uploads at less than a quarter of what the PCIe link carries. A GPU that a job holds is "
                 "not judged. One slow GPU sets the pace of a whole training job.",
      .remedy = "Check its cooling, power limit and clocks, and the slot or riser that it is in."}},
    {check_against_twins, check_against_link}};

}  // namespace
}  // namespace gpuready
