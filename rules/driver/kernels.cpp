#include "base/version.hpp"
#include "rules/driver/card_driver.hpp"

namespace gpuready {
namespace {

struct BadKernel {
  std::string_view chip;  // Or its target.
  std::string_view driver;
  std::string_view first;
  std::string_view fixed;
  std::string_view effect;
  bool needs_a_sign = false;  // Distributions carry the fix under older numbers, so the version alone says little.
};

// From intel/compute-runtime's issues 726 and 734 and Jellyfin's list of known issues (2024), and ROCm's issue 5853
// (2026). Polaris: the gfx803_rocm project's table of kernels, and ROCm's issue 4965 (2025).
constexpr BadKernel kBadKernels[] = {
    {"Arc Alchemist", "i915", "6.6.26", "6.6.33", "hangs compute work on Arc cards"},
    {"Arc Alchemist", "i915", "6.8.5", "6.9.4", "hangs compute work on Arc cards"},
    {"Arc Alchemist", "i915", "6.8.0-38", "6.8.0-44", "hangs compute work on Arc cards"},  // Ubuntu 24.04's.
    {"Strix Halo", "amdgpu", "6.10", "6.18.4", "makes ROCm programs fault on Strix Halo", true},
    {"gfx803", "amdgpu", "6.12", "6.12.21", "crashes ROCm programs on Polaris and Fiji", true},
    {"gfx803", "amdgpu", "6.13", "6.14", "crashes ROCm programs on Polaris and Fiji", true},
    {"gfx803", "amdgpu", "6.14.1", "6.15.8", "hangs ROCm programs on Polaris and Fiji", true},
};

// Ubuntu's releases differ only after the dash. Its cloud kernels count from 1000 there, and so fall outside.
Version with_build_number(std::string_view release) { return Version(replace_all(release, "-", ".")); }

std::optional<Finding> judge_kernel(const Snapshot& machine, const Gpu& gpu, const BadKernel& bad) {
  const LogEvents signs = gpu_events(machine, gpu, {EventKind::Hang, EventKind::ApplicationFault});
  const bool failed = kernel_failed_on(machine, gpu.card());
  if (bad.needs_a_sign && signs.empty() && !failed) return std::nullopt;
  Finding finding{.id = "kernel-known-bad",
                  .severity = failed ? Severity::Error : Severity::Warning,
                  .gpus = {gpu.id},
                  .summary = format("Linux {} has a fault that {}.", machine.system.kernel, bad.effect),
                  .evidence = {format("{} is {} on {}; the fault is in Linux {} and later, until {}", gpu.id, bad.chip,
                                      bad.driver, bad.first, bad.fixed)},
                  .fix = {newer_kernel_fix(machine.system, bad.fixed)}};
  if (signs.empty() && kernel_passed_on(machine, gpu.card())) finding.severity = Severity::Info;
  if (std::ranges::count(signs, "scheduler", &LogEvent::detail) > 0) {
    Fix stopgap = add_boot_options_fix(machine, "amdgpu.cwsr_enable=0");
    stopgap.text = "Until then, keep the GPU's scheduler from saving waves, where it hangs. " + stopgap.text;
    finding.fix.push_back(std::move(stopgap));
  }
  append(finding.evidence, quote_events(signs));
  return finding;
}

void check_bad_kernels(const Snapshot& machine, Findings& findings) {
  const Version running = with_build_number(machine.system.kernel);
  for (const Gpu* gpu : one_per_card(machine)) {
    const auto chip = find_chip(gpu->vendor_id, gpu->device_id);
    const KernelModule* module = machine.drivers.module(gpu->driver);
    if (!chip || (module != nullptr && module->out_of_tree)) continue;
    for (const BadKernel& bad : kBadKernels) {
      if ((bad.chip != chip->name && bad.chip != chip->target) || bad.driver != gpu->driver) continue;
      if (running < with_build_number(bad.first) || running >= with_build_number(bad.fixed)) continue;
      if (auto finding = judge_kernel(machine, *gpu, bad)) findings.push_back(std::move(*finding));
    }
  }
}

const Topic kKernels{
    {{.id = "kernel-too-old",
      .area = Area::Driver,
      .title = "The GPU is newer than the kernel",
      .meaning = "The GPU has no driver, and the running kernel predates the first that serves its chip, or the driver "
                 "says that it does not know the chip. A GPU that has its driver never gets this finding, whatever "
                 "the kernel's number.",
      .remedy = "Install the kernel and the firmware that the finding names, and reboot.",
      .symptoms = {"Fatal error during GPU init", "Unsupported asic", "ip block", "not properly supported by",
                   "force_probe", "ROCk module is NOT loaded"}},
     {.id = "kernel-known-bad",
      .area = Area::Driver,
      .title = "This kernel has a known fault with this GPU",
      .meaning = "The kernel's version is in a range that is known to break compute on this chip. It is an error when "
                 "a kernel has failed on the GPU, and otherwise a warning, since distributions carry fixes back.",
      .remedy = "Move to the kernel that the finding names.",
      .symptoms = {"Fence expiration time out", "Memory access fault by GPU"}}},
    {check_bad_kernels}};

}  // namespace

std::optional<Finding> kernel_too_old(const CardDriver& card) {
  const System& system = card.machine.system;
  const LogEvents refusals = card.events({EventKind::Unsupported});
  // Enterprise kernels keep their number while their drivers move on.
  const bool has_backports =
      contains(system.kernel, ".el") || system.os_id == "sles" || system.os_id == "opensuse-leap";
  const bool by_number = card.kernel_predates_chip() && !card.has_packaged_driver() &&
                         (!has_backports || !card.events({EventKind::InitFailed}).empty());
  if (card.driver == "nvidia" || (!by_number && refusals.empty())) return std::nullopt;
  const std::string_view least = card.kernel_predates_chip() ? card.chip.first_kernel : "";
  Finding finding{.id = "kernel-too-old",
                  .summary = format("The GPU is newer than the driver in Linux {}.", system.kernel),
                  .evidence = quote_events(card.events({EventKind::Unsupported, EventKind::InitFailed})),
                  .fix = {newer_kernel_fix(system, least)}};
  if (!least.empty()) {
    const std::string firmware = card.chip.first_firmware.empty()
                                     ? ""
                                     : format(", with linux-firmware of {} or later", card.chip.first_firmware);
    finding.summary = format("Linux {} is too old for this GPU: {} needs Linux {} or later{}.", system.kernel,
                             card.chip.name, least, firmware);
  }
  const std::string file = card.chip.firmware.empty() ? "" : format(", which must have {}", card.chip.firmware);
  finding.fix.push_back(firmware_package_fix(system, card.gpu.vendor, format("Update the firmware package{}.", file),
                                             card.chip.first_firmware));
  if (card.driver == "amdgpu" && !card.gpu.integrated && (system.os_id == "ubuntu" || has_backports)) {
    finding.fix.push_back({"Or keep this kernel, and install a current amdgpu-dkms from AMD's repository."});
  }
  return finding;
}

}  // namespace gpuready
