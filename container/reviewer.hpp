#pragma once

// The steps of review_launch, which share one draft.

#include "container/passed_devices.hpp"
#include "container/review.hpp"

namespace gpuready {

struct Reviewer {
  const Snapshot& host;
  const Engine& engine;
  const RunLine& line;
  const ImageView& image;
  const PlanRequest& request;
  PassedDevices passed;
  LaunchPlan plan;  // For the GPUs that the flags name, as if there were no flags.
  Snapshot inside;  // What the doctor would find in the container.
  std::vector<FlagFault> faults;

  [[nodiscard]] RunFlags flags_where(std::string_view name, const std::function<bool(const std::string&)>& test) const;
};

// Fills in the user of `inside`, and what opening each of its nodes would give.
void review_access(Reviewer& reviewer);
// Rights that are not needed, flags that clash, and those that fail only later.
void review_options(Reviewer& reviewer);

}  // namespace gpuready
