#pragma once

#include "base/result.hpp"
#include "model/state.hpp"

namespace gpuready {

struct StoredState {
  std::string boot_id;
  HealthState state;
};

std::string state_to_json(const HealthState& state, const std::string& boot_id);
// A newer format fails with ENOTSUP, and anything else wrong with EBADMSG.
Result<StoredState> state_from_json(std::string_view text);

}  // namespace gpuready
