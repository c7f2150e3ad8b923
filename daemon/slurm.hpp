#pragma once

// Asking and telling Slurm, through scontrol.

#include "base/result.hpp"
#include "daemon/moment.hpp"
#include "model/gpu.hpp"

namespace gpuready {

inline constexpr std::string_view kDrainPrefix = "gpuready:";

struct SlurmNode {
  std::string name;
  bool drained = false;  // Or draining, down or failing: someone has taken it out of service.
  std::string reason;
  std::optional<int64_t> since;  // When the reason was set, in seconds since 1970.
  bool offers_gpus = false;      // By its Gres.
  size_t gpu_count = 0;          // 0 if that does not say.

  [[nodiscard]] bool drained_by_us() const { return drained && reason.starts_with(kDrainPrefix); }
};

// What `scontrol show node` prints.
std::vector<SlurmNode> parse_slurm_nodes(std::string_view text);

// With no name, this machine's node.
Result<SlurmNode> show_slurm_node(std::string name, Instant deadline);
Result<std::vector<SlurmNode>> show_slurm_nodes(Instant deadline);
// With no reason, it resumes the node.
Status set_slurm_node(const std::string& name, const std::string& drain_reason, Instant deadline);

// A selector for the GPUs that a prolog's or epilog's variables name. Empty if they may be any.
std::string job_gpus(const StringMap& variables, const SlurmNode& node, std::vector<const Gpu*> gpus);

}  // namespace gpuready
