#include "rules/health/unexamined.hpp"

#include "rules/topic.hpp"

namespace gpuready {
namespace {

bool hides_faults(const Unchecked& gap) {
  return gap.reason == Reason::TimedOut || gap.reason == Reason::Crashed || gap.what == "/dev/kmsg" ||
         gap.what == "NVML" || gap.what == "kernel";
}

const Topic kUnexamined{
    {{.id = id::kGpuUnexamined,
      .title = "Part of the GPUs' health cannot be examined",
      .meaning = "`serve` or `check` could not read the kernel's log, start NVML or run the kernel in its image, or a "
                 "read ran out of time. Hangs, resets and ECC errors may go unseen, so the answer is not OK.",
      .remedy = "Give the monitor root or CAP_SYSLOG, and /dev/kmsg. On NVIDIA, make `nvidia-smi` work where it runs."},
     {.id = id::kStateUnreadable,
      .title = "The record of earlier faults cannot be read",
      .meaning = "state.json is damaged, closed or from a newer release, so an earlier fault may be forgotten. No "
                 "node is resumed and no taint is lifted meanwhile. A damaged file is kept as state.json.damaged.",
      .remedy = "Run `sudo gpuready doctor`. If the GPUs are sound, `sudo gpuready clear` ends this."}},
    {}};

}  // namespace

bool hides_state(const Unchecked& gap) { return gap.what == "state" || gap.what.ends_with("/state.json"); }

Finding state_unreadable(const std::string& why) {
  return {.id = id::kStateUnreadable,
          .severity = Severity::Warning,
          .summary = "The record of earlier faults could not be read, so one may still stand.",
          .evidence = {why},
          .fix = {{"Once the GPUs are known to be sound, start a new record.", {"sudo", "gpuready", "clear"}}}};
}

Findings unexamined_parts(const Snapshot& machine) {
  Findings findings;
  for (const Unchecked& gap : machine.unchecked) {
    if (hides_state(gap)) {
      findings.push_back(state_unreadable(gap.why));
    } else if (hides_faults(gap) && !machine.bound_gpus().empty()) {
      findings.push_back({.id = id::kGpuUnexamined,
                          .severity = Severity::Warning,
                          .summary = "Part of the GPUs' health could not be examined, so a fault may go unseen.",
                          .evidence = {gap.why},
                          .fix = {{"See why it cannot be read.", gap.command}}});
    }
  }
  return findings;
}

}  // namespace gpuready
