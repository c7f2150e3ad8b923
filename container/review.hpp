#pragma once

// What is wrong with how a container is started, on this host. No workload is started.

#include "container/image_user.hpp"
#include "container/launch_plan.hpp"

namespace gpuready {

struct Review {
  Findings findings;  // Folded.
  RunFlags removed;   // The correction: these of the user's flags go,
  LaunchPlan added;   // and these come.
  std::vector<Unchecked> unchecked;

  [[nodiscard]] bool changes() const { return !removed.empty() || !added.entries.empty(); }
  [[nodiscard]] RunLine corrected(RunLine line) const;
};

// A review fails only for a wrong selector. Where nothing is found, there is no correction.
Result<Review> review_launch(const Snapshot& host, const Engine& engine, const RunLine& line, const ImageView& image,
                             const PlanRequest& request);

// The engine as this command would reach it, with its own sudo, --host or --runtime.
Engine engine_of_command(const Snapshot& host, const EngineCommand& command);

}  // namespace gpuready
