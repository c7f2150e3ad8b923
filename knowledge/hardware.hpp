#pragma once

// What is known of GPU chips, and of passing one AMD chip off as another.

#include "model/snapshot.hpp"

namespace gpuready {

inline constexpr uint32_t kAmdVendorId = 0x1002;
inline constexpr uint32_t kIntelVendorId = 0x8086;
inline constexpr uint32_t kNvidiaVendorId = 0x10de;

struct Chip {
  std::string_view name;    // "Navi 31", "AD102", "DG2".
  std::string_view family;  // "RDNA 3", "Ada", "Gen9".
  std::string_view target;  // "gfx1100", "sm_89". Empty for Intel.
  bool integrated = false;
  std::string_view driver;          // The kernel driver that computes on it.
  std::string_view first_kernel;    // The first Linux that drives it by default. Empty if any in use does.
  std::string_view firmware;        // One file that it needs, below /lib/firmware.
  std::string_view first_firmware;  // The month of the first linux-firmware that serves it: "2024-12".
  int first_driver = 0;             // NVIDIA's driver branches; 0 for no limit.
  int last_driver = 0;
};

// Nothing for a chip that is newer than the tables: that is unknown, not unsupported.
std::optional<Chip> find_chip(uint32_t vendor_id, uint32_t device_id);
bool is_integrated_target(std::string_view gfx);
// radeon, nouveau and nova: the vendor's runtimes do not work with them.
bool is_display_driver(std::string_view driver);

// The target that a value of HSA_OVERRIDE_GFX_VERSION names: "gfx90a" for "9.0.10". Nothing if ROCm refuses the value.
std::optional<std::string> parse_gfx_override(std::string_view value);
// The other way round. Empty if `gfx` is no target's name.
std::string gfx_override_for(std::string_view gfx);

enum class OverrideFit : uint8_t {
  Same,
  Safe,     // The same instructions and registers.
  Risky,    // Small kernels run; some large ones fail or compute wrongly.
  Wrong,    // Another instruction set.
  Unknown,  // The GPU is newer than the table.
};
OverrideFit judge_gfx_override(std::string_view real, std::string_view pretended);
// The targets that `real` can pass for, safe ones first.
Strings gfx_override_candidates(std::string_view real);

// The variable that overrides this GPU for the subject: its own HSA_OVERRIDE_GFX_VERSION_n, or the general one.
std::optional<std::string> gfx_override_variable(const Snapshot& machine, const Gpu& gpu);
// The name of the variable that would override this GPU alone.
std::string own_gfx_override_variable(const Snapshot& machine, const Gpu& gpu);
// What ROCm takes the GPU for. For other vendors, and with no valid override, its own target.
std::string effective_target(const Snapshot& machine, const Gpu& gpu);

}  // namespace gpuready
