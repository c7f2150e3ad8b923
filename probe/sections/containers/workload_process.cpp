#include "probe/sections/containers/workload_process.hpp"

#include <grp.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <set>

#include "base/child.hpp"
#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/format.hpp"

namespace gpuready {
namespace {

struct ContainerProcess {
  std::string pid;
  std::string parent;
  std::string name;
  Credentials credentials;
  uint64_t resident_kib = 0;
};

std::optional<ContainerProcess> read_container_process(const std::string& pid) {
  const auto text = read_file(format("/proc/{}/status", pid));
  if (!text) return std::nullopt;
  const auto id = [](const std::string& word) { return static_cast<uint32_t>(parse_unsigned(word).value_or(0)); };
  ContainerProcess process{.pid = pid};
  for (const std::string& line : lines(*text)) {
    const Strings row = words(line);
    if (row.size() < 2) continue;
    if (row[0] == "State:" && row[1] == "Z") return std::nullopt;
    if (row[0] == "Name:") process.name = row[1];
    if (row[0] == "PPid:") process.parent = row[1];
    if (row[0] == "VmRSS:") process.resident_kib = id(row[1]);
    // The last of the four is the one by which files are opened.
    if (row[0] == "Uid:") process.credentials.uid = id(row.back());
    if (row[0] == "Gid:") process.credentials.gid = id(row.back());
    if (row[0] == "Groups:")
      std::transform(row.begin() + 1, row.end(), std::back_inserter(process.credentials.groups), id);
  }
  return process;
}

// The entrypoint and its descendants. What `exec` starts has no parent in the container, and is left out.
std::vector<ContainerProcess> entrypoint_family() {
  const auto cgroup_of = [](const std::string& pid) {
    return read_attribute(format("/proc/{}/cgroup", pid)).value_or("");
  };
  const std::string own_cgroup = cgroup_of("self");
  std::multimap<std::string, ContainerProcess> by_parent;
  std::vector<ContainerProcess> family;
  for (const std::string& pid : list_directory("/proc").value_or({})) {
    const auto process =
        parse_unsigned(pid) && pid != std::to_string(::getpid()) ? read_container_process(pid) : std::nullopt;
    if (!process) continue;
    by_parent.emplace(process->parent, *process);
    // With --pid=host the entrypoint is not process 1.
    if (family.empty() && cgroup_of(pid) == own_cgroup) family.push_back(*process);
  }
  if (const auto first = family.empty() ? read_container_process("1") : std::nullopt) family.push_back(*first);
  for (size_t next = 0; next < family.size(); ++next) {
    const auto [begin, end] = by_parent.equal_range(family[next].pid);
    for (auto child = begin; child != end; ++child) family.push_back(child->second);
  }
  return family;
}

// Another user's mappings are hidden even from the container's root, so this is only a hint.
bool has_gpu_runtime_mapped(const ContainerProcess& process) {
  const std::string maps = read_file(format("/proc/{}/maps", process.pid), size_t{64} << 20).value_or("");
  return std::ranges::any_of(words("libamdhip64 libhsa-runtime64 libcuda.so libOpenCL libze_loader libvulkan"),
                             [&](const std::string& library) { return contains(maps, library); });
}

bool only_starts_others(const ContainerProcess& process) {
  static const Strings kStarters = words(
      "ash bash catatonit dash docker-init dumb-init init podman-init runsv runsvdir runuser sh su sudo supervisord "
      "systemd tini zsh");
  return has(kStarters, process.name) || process.name.starts_with("s6-") || process.name.ends_with(".sh");
}

std::optional<ContainerProcess> likeliest_workload() {
  std::optional<ContainerProcess> best;
  std::tuple<bool, bool, uint64_t> best_rank;
  // Children come after their parents, so of equal shells the innermost wins.
  for (const ContainerProcess& process : entrypoint_family()) {
    const bool works = !only_starts_others(process);
    const std::tuple rank{has_gpu_runtime_mapped(process), works, works ? process.resident_kib : 0};
    if (rank < best_rank) continue;
    best = process;
    best_rank = rank;
  }
  return best;
}

// Groups that a rootless container kept have no number in it, and could not be set again.
bool take_credentials(const Credentials& own, const Credentials& wanted) {
  const auto& groups = wanted.groups;
  const bool same_groups = std::set(groups.begin(), groups.end()) == std::set(own.groups.begin(), own.groups.end());
  return (same_groups || ::setgroups(groups.size(), groups.data()) == 0) &&
         ::setresgid(wanted.gid, wanted.gid, wanted.gid) == 0 && ::setresuid(wanted.uid, wanted.uid, wanted.uid) == 0;
}

}  // namespace

Result<RunningContainer> become_workload(const std::string& pid) {
  const auto own = read_container_process("self");
  const auto workload = pid.empty() ? likeliest_workload() : read_container_process(pid);
  if (!own || !workload) return Error{trim("the container has no process " + pid)};
  if (!take_credentials(own->credentials, workload->credentials)) {
    return system_error(format("becoming the user of {}", workload->name), errno);
  }
  // A program that retitles itself overwrites these, and then the engine's own variables are the better guess.
  const StringMap variables = parse_environment(read_file(format("/proc/{}/environ", workload->pid)).value_or(""));
  if (variables.contains("PATH")) ::clearenv();
  for (const auto& [name, value] : variables) ::setenv(name.c_str(), value.c_str(), 1);
  RunningContainer running{.process = format("{} (pid {})", workload->name, workload->pid),

                           .started_groups = own->credentials.groups};
  add_once(running.started_groups, own->credentials.gid);
  return running;
}

}  // namespace gpuready
