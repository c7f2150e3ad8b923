#pragma once

#include "model/finding.hpp"
#include "repair/change.hpp"

namespace gpuready {

struct RepairPlan {
  struct Item {
    std::string reason;  // The finding's summary.
    Changes changes;
  };
  std::vector<Item> items;
  Strings declined;      // Why a repair is left to the user.
  Strings still_needed;  // What the user must do before the changes take effect.

  [[nodiscard]] Changes changes() const;
};

// The changes that the repairs of these errors and warnings still need on this machine, after those that an
// earlier run left unfinished. It changes nothing.
RepairPlan plan_repairs(const Findings& findings, const Changes& journalled);

}  // namespace gpuready
