#include "probe/sections/health/jobs.hpp"

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/parallel.hpp"

namespace gpuready {
namespace {

// The kubelet names each pod's folder NAMESPACE_NAME_UID.
std::string pod_name(const std::string& uid) {
  for (const std::string& folder : list_directory("/var/log/pods").value_or({})) {
    const Strings parts = split(folder, '_');
    if (parts.size() == 3 && parts[2] == uid) return format("{}/{}", parts[0], parts[1]);
  }
  return uid;
}

std::string job_of(int64_t pid, bool in_container) {
  const std::string cgroup = read_file(format("/proc/{}/cgroup", pid)).value_or("");
  const std::string program = read_attribute(format("/proc/{}/comm", pid)).value_or("");
  if (program.starts_with("gpuready-")) return "";
  // Drivers give the host's pids, which in a container may be those of its own processes.
  if (program.empty() || (in_container && cgroup == read_file("/proc/self/cgroup").value_or(""))) {
    return format("pid {}", pid);
  }
  JobCgroup job = parse_job_cgroup(cgroup);
  if (job.slurm_job.empty() && job.pod_uid.empty()) {
    const std::string id =
        lookup(parse_environment(read_file(format("/proc/{}/environ", pid)).value_or("")), "SLURM_JOB_ID");
    if (parse_unsigned(id)) job.slurm_job = id;
  }
  if (!job.slurm_job.empty()) return "Slurm job " + job.slurm_job;
  return job.pod_uid.empty() ? format("{} (pid {})", program, pid) : "pod " + pod_name(job.pod_uid);
}

}  // namespace

JobCgroup parse_job_cgroup(std::string_view text) {
  constexpr size_t kUidLength = 36;
  constexpr size_t kSluidLength = 14;
  JobCgroup job;
  for (const std::string& line : lines(text)) {
    bool under_slurm = false;
    for (const std::string& part : split(line, '/')) {
      if (under_slurm && part.starts_with("job_") && parse_unsigned(part.substr(4))) job.slurm_job = part.substr(4);
      // From Slurm 26.05, the folder has the job's SLUID.
      const bool is_sluid =
          part.size() == kSluidLength && part.starts_with('s') && part.substr(1) == upper(part.substr(1));
      if (under_slurm && is_sluid) job.slurm_job = part;
      under_slurm = under_slurm || contains(part, "slurm");
      const size_t pod = part.rfind("pod");
      const std::string uid = pod == std::string::npos ? "" : replace_all(part.substr(pod + 3, kUidLength), "_", "-");
      if (uid.size() == kUidLength && std::ranges::count(uid, '-') == 4 && uid[8] == '-') job.pod_uid = uid;
    }
  }
  return job;
}

std::vector<Private> name_jobs(const ProbeInput& in, const std::vector<int64_t>& pids) {
  constexpr size_t kMostProcesses = 16;
  if (!in.request.find_jobs || pids.empty()) return {};
  // The variables of a process that is stuck in the driver cannot be read.
  const auto limit = std::min(in.time_left() / 4, std::chrono::milliseconds(300));
  const size_t count = std::min(pids.size(), kMostProcesses);
  const auto names = gather_within<std::string>(
      limit, count, count, [pids, inside = in.known.in_container()](size_t at) { return job_of(pids[at], inside); });
  std::vector<Private> jobs;
  for (size_t index = 0; index < count; ++index) {
    const std::string name = names[index].value_or(format("pid {}", pids[index]));
    if (!name.empty()) add_once(jobs, {name});
  }
  return jobs;
}

}  // namespace gpuready
