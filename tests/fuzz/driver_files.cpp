#include "probe/sections/drivers/parsers.hpp"
#include "udev/rule_files.hpp"

// modprobe.d, a kernel's configuration, a PCI `resource` file, a shell profile and udev rules.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (gpuready::parse_modprobe("gpu.conf", text).size() > gpuready::kModprobeLineLimit) __builtin_trap();
  gpuready::parse_kernel_config(text.starts_with('\x1f') ? gpuready::gunzip(text).value_or("") : std::string(text));
  gpuready::unassigned_bars(text, true);
  gpuready::find_assignments(".profile", text, {{"HIP_VISIBLE_DEVICES", "0"}});
  gpuready::Node node{.path = "/dev/kfd", .kind = gpuready::NodeKind::Kfd};
  gpuready::add_udev_rules("99-site.rules", text, node);
  return 0;
}
