#pragma once

#include "model/finding.hpp"
#include "model/snapshot.hpp"

namespace gpuready {

// What the operator expects of this machine.
struct Policy {
  std::optional<int> expect_gpus;
  std::vector<Api> require_runtimes;
  Strings ignore;  // "ID" or "ID:SEL".
};

enum class Verdict : uint8_t { Ready, NotReady, Unverified };
GPUREADY_ENUM_NAMES(Verdict, "ready", "not-ready", "unverified")

struct Report {
  Snapshot snapshot;
  Findings findings;  // Folded, with the deepest cause first.
  Verdict verdict = Verdict::Unverified;
  Findings faults;  // The errors that stop a GPU from computing. They are not folded, so that none hides another.
};

}  // namespace gpuready
