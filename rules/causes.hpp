#pragma once

// The finding ids, their ranks and what each follows from. The table is causes.inc.

#include "model/report.hpp"

namespace gpuready {

namespace id {
#define FINDING(constant, name, ...) inline constexpr FindingId constant{name};
#define CAUSES(...)
#include "rules/causes.inc"
#undef FINDING
#undef CAUSES
}  // namespace id

enum class Area : uint8_t { Driver, Health, Access, Container, Environment, Install, Icd, Workload, Smoke };
GPUREADY_ENUM_NAMES(Area, "driver", "health", "access", "container", "environment", "install", "icd", "workload",
                    "smoke")

// Who else meets the fault. A node is drained only for one that its jobs would meet.
enum class Hinders : uint8_t { Everyone, Account, Process };

// Ids, written as ids and as other lists.
struct CauseList {
  CauseList() = default;
  CauseList(const FindingId& one) : ids{one} {}
  CauseList(std::initializer_list<CauseList> parts);

  FindingIds ids;
};

struct FindingTraits {
  FindingId id;
  Area area = Area::Workload;
  // False for a fault of something beside the GPU, such as a CDI file or a repository. It drains no node.
  bool stops_compute = true;
  // The fault keeps one driver from loading, and so explains no failure on a GPU that another driver reached.
  bool of_one_driver = false;
  Hinders hinders = Hinders::Everyone;
  Lasts lasts = Lasts::WhileSeen;
  // The card itself is to blame, or its results cannot be trusted. No brake keeps it in service.
  bool hard = false;
  // The finding is folded under any of these that is an error on the same GPUs and runtimes, and under no other.
  CauseList causes;
};

// By rank.
const std::vector<FindingTraits>& all_traits();
// An id that this release lacks ranks last, stops no GPU, and has no causes.
const FindingTraits& traits_of(const FindingId& id);
size_t rank_of(const FindingId& id);
// Whether only a kernel's result decides this finding.
inline bool is_kernels_fault(const FindingId& id) { return traits_of(id).area == Area::Smoke; }

inline Lasts lasts_of(const Finding& finding) { return finding.lasts.value_or(traits_of(finding.id).lasts); }

// Whatever their severity: what was observed comes before a guess from a version, and then the deeper cause first.
bool ranks_before(const Finding& one, const Finding& other);

// Whether this finding is an error that stops a GPU from computing, which makes a machine unhealthy.
bool stops_compute(const Finding& finding, const Policy& policy);

}  // namespace gpuready
