#pragma once

#include <chrono>

#include "model/snapshot.hpp"

namespace gpuready {

// As ProbeRequest::thing: every GPU program that is found, as when a whole container is asked about.
inline constexpr const char* kEveryProgram = "*";

struct ProbeRequest {
  bool quick = true;        // Load no vendor library and start no engine client.
  bool all_health = false;  // Even then, ask NVML, and the journal where /dev/kmsg is closed.
  int timeout_ms = 30'000;
  Strings sections;        // The sections to read; all if empty. The system, the subject and the GPUs are always read.
  bool open_nodes = true;  // When false, nodes are only looked at.
  bool follow_sudo = false;
  std::string for_user;
  std::string for_service;
  std::string rocm_path;
  StringMap settings;          // For single sections, such as the folder of the service's state.
  bool find_programs = false;  // Look for GPU programs, and read the facts of each.
  bool find_jobs = false;      // Name the jobs and pods that hold each card.
  // With either of these, the probe only says which programs are meant, and how each is started.
  std::string thing;
  std::optional<int> pid;
  std::vector<ProgramFacts> programs;  // To read the facts of, each for its own subject.
  std::optional<Subject> subject;      // In place of the caller.
  std::string root;                    // A container's, which the static probe takes for its own.
  GPUREADY_FIELDS(quick, all_health, timeout_ms, sections, open_nodes, follow_sudo, for_user, for_service, rocm_path,
                  settings, find_programs, find_jobs, thing, pid, programs, subject, root)

  [[nodiscard]] std::chrono::milliseconds timeout() const { return std::chrono::milliseconds(timeout_ms); }
};

}  // namespace gpuready
