#pragma once

// Whose work a process is.

#include "probe/section.hpp"

namespace gpuready {

// What /proc/PID/cgroup says. Each is empty if it names none.
struct JobCgroup {
  std::string slurm_job;
  std::string pod_uid;
};
JobCgroup parse_job_cgroup(std::string_view text);

// Names the jobs, pods or programs of a few of these processes, as drivers number them. None unless the request asks.
std::vector<Private> name_jobs(const ProbeInput& in, const std::vector<int64_t>& pids);

}  // namespace gpuready
