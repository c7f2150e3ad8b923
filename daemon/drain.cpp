#include "daemon/drain.hpp"

#include "knowledge/vendors.hpp"
#include "rules/topic.hpp"

namespace gpuready {

bool would_fail_jobs(const Finding& fault, const Snapshot& machine, bool in_image) {
  const FindingTraits& traits = traits_of(fault.id);
  if (fault.demanded) return true;
  if (find_page(fault.id) == nullptr || traits.hinders == Hinders::Process) return false;
  // A cluster has nodes that never had a GPU.
  if (fault.id == id::kGpuNotFound) return has(fault.folded, id::kGpuMissing);
  // With --for, the account is a job's and not the monitor's.
  if (traits.hinders == Hinders::Account) return machine.subject.kind == SubjectKind::Account;
  if (traits.area == Area::Container || traits.area == Area::Workload) return false;
  if (traits.area == Area::Install || traits.area == Area::Icd) return !in_image;
  // An image's runtime that does not load, or lists no GPU, may be for another card or driver.
  const auto reached_gpu = [&](const SmokeResult& row) {
    return row.went_wrong() && has(fault.gpus, row.gpu) &&
           (row.stage > Stage::Enumerate || row.status == SmokeStatus::TimedOut);
  };
  const bool may_be_the_images = in_image && (fault.id == id::kSmokeFailed || fault.id == id::kSmokeCrash);
  return !may_be_the_images || std::ranges::any_of(machine.smoke, reached_gpu);
}

std::optional<bool> node_should_be_out(const Health& health, bool brake_passed) {
  if (health.drain) return health.hard || brake_passed ? std::optional(true) : std::nullopt;
  const bool has_no_fault = health.healthy || health.status == HealthStatus::Unverified;
  return has_no_fault && !has(health.warnings, name_of(id::kStateUnreadable)) ? std::optional(false) : std::nullopt;
}

std::optional<bool> card_should_be_out(const Health& health, bool brake_passed) {
  if (health.ids != Strings{name_of(id::kGpuMissing)}) return node_should_be_out(health, brake_passed);
  return node_should_be_out({.healthy = true, .warnings = health.warnings}, brake_passed);
}

bool lacks_gpus_or_driver(const Snapshot& machine) {
  const auto computes = [](const Gpu& gpu) { return gpu.bound() && !is_display_driver(gpu.driver); };
  const auto awaits_driver = [&](const Gpu& gpu) {
    return !gpu.integrated && std::ranges::none_of(machine.gpus, [&](const Gpu& other) {
      return other.vendor == gpu.vendor && !other.integrated && computes(other);
    });
  };
  return std::ranges::none_of(machine.gpus, computes) || std::ranges::any_of(machine.gpus, awaits_driver);
}

}  // namespace gpuready
