#include "daemon/drain.hpp"

#include "knowledge/hardware.hpp"
#include "rules/topic.hpp"

namespace gpuready {

bool would_fail_jobs(const Finding& fault, const Snapshot& machine, bool in_image) {
  static const Strings kOfTheMonitor = words(
      "runtime-load-hangs address-space-limited process-limit-reached "
      "temp-folder-unusable out-of-memory device-cgroup-denied");
  static const Strings kOfTheAccount =
      words("device-group-missing device-group-not-active device-acl-denied device-lsm-denied library-unreadable");
  const Page* page = find_page(fault.id);
  if (page == nullptr || has(kOfTheMonitor, fault.id)) return false;
  // A cluster has nodes that never had a GPU.
  if (fault.id == "gpu-not-found") return has(fault.folded, "gpu-missing");
  const bool judges_a_jobs_account = machine.subject.kind == SubjectKind::Account;
  if (has(kOfTheAccount, fault.id) || page->area == Area::Environment) return judges_a_jobs_account;
  if (page->area == Area::Container || page->area == Area::Workload) return false;
  if (page->area == Area::Install || page->area == Area::Icd) return !in_image;
  // An image's runtime that does not load, or lists no GPU, may be for another card or driver.
  const auto reached_gpu = [&](const SmokeResult& row) {
    return row.went_wrong() && has(fault.gpus, row.gpu) &&
           (row.stage > Stage::Enumerate || row.status == SmokeStatus::TimedOut);
  };
  const bool may_be_the_images = in_image && (fault.id == "smoke-failed" || fault.id == "smoke-crash");
  return !may_be_the_images || std::ranges::any_of(machine.smoke, reached_gpu);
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
