#include "rules/causes.hpp"

namespace gpuready {

CauseList::CauseList(std::initializer_list<CauseList> parts) {
  for (const CauseList& part : parts) append(ids, part.ids);
}

const std::vector<FindingTraits>& all_traits() {
  static const std::vector<FindingTraits> kTable = [] {
    using namespace id;
    std::vector<FindingTraits> table;
#define FINDING(constant, name, of_area, ...) table.push_back({.id = constant, .area = Area::of_area, __VA_ARGS__});
#define CAUSES(list, ...) const CauseList list{__VA_ARGS__};
#include "rules/causes.inc"
#undef FINDING
#undef CAUSES
    return table;
  }();
  return kTable;
}

size_t rank_of(const FindingId& id) {
  return static_cast<size_t>(std::ranges::find(all_traits(), id, &FindingTraits::id) - all_traits().begin());
}

const FindingTraits& traits_of(const FindingId& id) {
  static const FindingTraits kUnknown{.stops_compute = false};
  const size_t rank = rank_of(id);
  return rank == all_traits().size() ? kUnknown : all_traits()[rank];
}

bool ranks_before(const Finding& one, const Finding& other) {
  return std::pair(one.basis, rank_of(one.id)) < std::pair(other.basis, rank_of(other.id));
}

bool stops_compute(const Finding& finding, const Policy& policy) {
  if (finding.severity != Severity::Error) return false;
  if (finding.demanded) return true;
  if (std::ranges::any_of(finding.runtimes, [&](Api api) { return has(policy.require_runtimes, api); })) return true;
  const FindingTraits& traits = traits_of(finding.id);
  if (!traits.stops_compute) return false;
  // A fault of one optional runtime leaves the GPU usable, unless a kernel failed on the GPU itself.
  return finding.runtimes.empty() || has(finding.runtimes, Api::Hip) || has(finding.runtimes, Api::Cuda) ||
         (traits.area == Area::Smoke && !finding.gpus.empty());
}

}  // namespace gpuready
