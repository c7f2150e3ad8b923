#pragma once

#include "model/finding.hpp"
#include "model/snapshot.hpp"

namespace gpuready {

// What the operator expects of this machine.
struct Policy {
  std::optional<int> expect_gpus;
  std::vector<Api> require_runtimes;
  Strings ignore;   // "ID" or "ID:SEL".
  Strings fail_on;  // Likewise.
};

enum class Verdict : uint8_t { Ready, NotReady, Unverified };
GPUREADY_ENUM_NAMES(Verdict, "ready", "not-ready", "unverified")

struct ApiVerdict {
  Api api = Api::Hip;
  Verdict verdict = Verdict::Unverified;
  bool installed = true;  // False if no driver for it serves these GPUs.
};

struct ProgramVerdict {
  std::string name;
  ProgramKind kind = ProgramKind::Installed;
  std::string path;
  std::optional<Api> api;  // None if it has no back end for these GPUs.
  Strings gpus;
  Verdict verdict = Verdict::Unverified;
  std::string reason;  // The summary of its first fault, or why it is unverified.
  Strings ask;         // The arguments of `gpuready doctor` that name it.
  std::optional<int> pid;
  std::optional<Answer> answer;
  bool examined = true;
  bool on_cpu = false;  // It runs now, with a fault that it has had from its start.
  GPUREADY_FIELDS(name, kind, path, api, gpus, verdict, reason, ask, pid, answer, examined, on_cpu)
};

struct Report {
  Snapshot snapshot;
  Findings findings;  // Folded, with the deepest cause first.
  Verdict verdict = Verdict::Unverified;
  Findings faults;  // The errors that stop a GPU from computing. They are not folded, so that none hides another.
  std::vector<ApiVerdict> apis;
  std::vector<ProgramVerdict> programs;
};

}  // namespace gpuready
