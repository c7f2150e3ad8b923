#include "daemon/kernel_runner.hpp"

#include "base/format.hpp"
#include "container/snapshot.hpp"
#include "kernels/smoke.hpp"

namespace gpuready {
namespace {

Status visit_image(const Snapshot& machine, const Strings& gpus, const ServiceSettings& settings, KernelRun& run) {
  const Instant began = std::chrono::steady_clock::now();
  const std::string image = settings.image.empty() ? "the sidecar's image" : settings.image;
  const ProbeRequest probe{
      .quick = false, .timeout_ms = settings.probe.timeout_ms, .rocm_path = settings.probe.rocm_path};
  auto inside = settings.image.empty()
                    ? snapshot_of_sidecar(machine, settings.sidecar, gpus, probe)
                    : snapshot_of_image({.run_arguments = {image},
                                         .probe = probe,
                                         .plan = {.engine = settings.engine, .gpus = join(gpus, ",")}});
  if (!inside) return inside.error();
  // Video is no part of a GPU's health.
  std::erase_if(inside->smoke, [](const SmokeResult& row) { return row.runtime == Api::VaApi; });
  for (const SmokeResult& row : inside->smoke) {
    if (row.cause == SmokeCause::NoWorker) return Error{format("{}: {}", image, row.detail)};
    if (row.gpu.empty() || has(gpus, row.gpu)) run.rows.push_back(row);
    // A container outlasts its workers' deadlines only if one of them cannot be killed.
    if (row.status == SmokeStatus::TimedOut &&
        std::chrono::steady_clock::now() - began > 4 * settings.probe.timeout()) {
      add_once(run.left_stuck, row.gpu);
    }
  }
  if (inside->smoke.empty()) return Error{format("{} has no runtime for these GPUs", image)};
  StringMap& overrides = inside->subject.environment;
  std::erase_if(overrides, [](const auto& one) { return !one.first.starts_with("HSA_OVERRIDE_GFX_VERSION"); });
  run.software = {std::move(inside->runtimes), std::move(inside->icds), std::move(inside->vulkan_drivers), overrides};
  return Done{};
}

// A container for each --max-workers GPUs, one after the other.
Status run_in_image(const Snapshot& machine, const ServiceSettings& settings, KernelRun& run) {
  std::vector<Strings> batches;
  for (const std::string& id : run.gpus) {
    // One missing node would keep the whole container from starting.
    const auto is_missing = [&](const Node& node) { return !node.present && node.path == machine.gpu(id)->own_node(); };
    if (std::ranges::any_of(machine.nodes, is_missing)) continue;
    if (batches.empty() || std::ssize(batches.back()) == settings.max_workers) batches.emplace_back();
    batches.back().push_back(id);
  }
  for (const Strings& batch : batches) {
    if (const Status visited = visit_image(machine, batch, settings, run); !visited) return visited.error();
  }
  return Done{};
}

}  // namespace

KernelRun run_kernel(KernelRun run, const Snapshot& machine, const ServiceSettings& settings) {
  if (!settings.runs_kernel_elsewhere()) {
    run.rows = run_smoke(machine, {.gpus = run.gpus,
                                   .as_doctor = true,
                                   .vulkan_as_last_resort = true,
                                   .max_workers = static_cast<size_t>(settings.max_workers),
                                   .timeout = settings.probe.timeout()});
  } else if (const Status ran = run_in_image(machine, settings, run); !ran) {
    run.failure = ran.error().message;
  }
  return run;
}

}  // namespace gpuready
