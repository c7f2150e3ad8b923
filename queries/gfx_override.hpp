#pragma once

// HSA_OVERRIDE_GFX_VERSION, which passes one AMD chip off as another.

#include "model/snapshot.hpp"

namespace gpuready {

// The target that a value of HSA_OVERRIDE_GFX_VERSION names: "gfx90a" for "9.0.10". Nothing if ROCm refuses the value.
std::optional<std::string> parse_gfx_override(std::string_view value);
// The other way round. Empty if `gfx` is no target's name.
std::string gfx_override_for(std::string_view gfx);

enum class OverrideFit : uint8_t {
  Same,
  Safe,     // The targets have the same instructions and registers.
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
