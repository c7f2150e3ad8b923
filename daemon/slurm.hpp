#pragma once

#include "daemon/check_result.hpp"

namespace gpuready {

inline constexpr std::string_view kDrainPrefix = "gpuready:";

struct SlurmNode {
  std::string name;
  bool drained = false;  // Or draining, down or failing: someone has taken it out of service.
  std::string reason;
  bool offers_gpus = false;  // By its Gres.

  [[nodiscard]] bool drained_by_us() const { return drained && reason.starts_with(kDrainPrefix); }
};

// What `scontrol show node` prints, on one line or several.
SlurmNode parse_slurm_node(std::string_view text);

// With no name, this machine's node.
Result<SlurmNode> show_slurm_node(std::string name, std::chrono::milliseconds timeout);

// Drains or resumes the node as the result asks, and says what was done. Another's reason is never touched.
Result<std::string> update_slurm_node(const SlurmNode& node, const CheckResult& result,
                                      std::chrono::milliseconds timeout);

}  // namespace gpuready
