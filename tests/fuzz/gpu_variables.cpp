#include "rules/topic.hpp"

// The lines are the values of the masks and the override, and the kernel's command line. Every error has its fix.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gpuready::Snapshot machine;
  machine.gpus = {{.id = "a", .vendor = gpuready::Vendor::Amd, .target = "gfx1031", .driver = "amdgpu", .kfd_node = 1},
                  {.id = "b",
                   .vendor = gpuready::Vendor::Amd,
                   .target = "gfx1103",
                   .driver = "amdgpu",
                   .integrated = true,
                   .kfd_node = 2},
                  {.id = "c", .vendor = gpuready::Vendor::Nvidia, .driver = "nvidia"},
                  {.id = "d", .vendor = gpuready::Vendor::Intel, .driver = "xe"},
                  {.id = "e", .vendor = gpuready::Vendor::Intel}};
  machine.drivers.boot_loader = "grub";
  const gpuready::Strings names = gpuready::words(
      "HSA_OVERRIDE_GFX_VERSION ROCR_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES GPU_DEVICE_ORDINAL ZE_AFFINITY_MASK");
  const gpuready::Strings values = gpuready::split({reinterpret_cast<const char*>(data), size}, '\n');
  for (size_t index = 0; index < std::min(names.size(), values.size()); ++index) {
    machine.subject.environment[names[index]] = values[index];
  }
  if (values.size() > names.size()) machine.system.kernel_options = gpuready::words(values.back());
  for (const gpuready::Finding& finding : gpuready::apply_rules(machine)) {
    if (finding.severity == gpuready::Severity::Error && finding.fix.empty()) __builtin_trap();
  }
  return 0;
}
