#include "kernels/together.hpp"

#include "base/format.hpp"
#include "base/parallel.hpp"

namespace gpuready {
namespace {

using Rows = std::vector<SmokeResult>;

PlannedJob listing_job(Strings libraries, bool icd) {
  return {
      .job = {.runtime = Api::OpenCl, .test = std::string(kAllIcds), .libraries = std::move(libraries), .icd = icd}};
}

// A platform that is absent may just be one that this loader was not told of, so only an emptied one counts.
SmokeResult sum_up(const JobRows& together, const Rows& alone) {
  if (together.contains(kListingSlot)) return together.at(kListingSlot);
  SmokeResult sum{.runtime = Api::OpenCl, .test = std::string(kAllIcds), .status = SmokeStatus::Passed};
  sum.stage = Stage::Enumerate;
  sum.detail = counted(together.size(), "platform");
  const auto lists_devices = [](const std::string& platform, const SmokeResult& row) {
    return row.platform == platform && row.platform_devices > 0;
  };
  for (const auto& entry : together) {
    const std::string& platform = entry.second.platform;
    sum.library = entry.second.library;
    if (std::ranges::any_of(together, [&](auto& other) { return lists_devices(platform, other.second); })) continue;
    if (std::ranges::none_of(alone, [&](auto& row) { return lists_devices(platform, row); })) continue;
    sum.status = SmokeStatus::Failed;
    sum.cause = SmokeCause::Error;
    sum.detail = format("{} lists no device beside the other drivers", platform);
  }
  return sum;
}

Rows failing_pair(const Snapshot& machine, const Rows& alone, const SmokeRequest& request) {
  StringMap files;
  for (const SmokeResult& row : alone) files[row.library] = row.registration;
  std::vector<Strings> pairs;
  for (auto first = files.begin(); first != files.end(); ++first) {
    for (auto second = std::next(first); second != files.end(); ++second)
      pairs.push_back({first->first, second->first});
  }
  pairs.resize(std::min(pairs.size(), 2 * request.max_workers));
  Rows sums(pairs.size());
  for_each_parallel(pairs.size(), request.max_workers, [&](size_t i) {
    sums[i] = sum_up(run_job(machine.subject, listing_job(pairs[i], true), request.timeout), alone);
  });
  const auto failed = std::ranges::find_if(sums, &SmokeResult::went_wrong);
  if (failed == sums.end()) return {};
  Rows rows;
  for (const std::string& library : pairs[failed - sums.begin()]) {
    rows.push_back(*failed);
    rows.back().library = library;
    rows.back().registration = files[library];
  }
  return rows;
}

}  // namespace

std::optional<PlannedJob> plan_together(const Snapshot& machine, const std::vector<PlannedJob>& jobs) {
  Strings drivers;
  for (const PlannedJob& planned : jobs) {
    if (planned.job.icd) append(drivers, planned.job.libraries);
  }
  if (drivers.size() < 2) return std::nullopt;
  const Runtime* loader = first_runtime(machine, Api::OpenCl);
  PlannedJob together = loader == nullptr ? listing_job(drivers, true) : listing_job({loader->path}, false);
  together.job.also_loads = drivers;
  for (const Icd& icd : machine.icds) {
    if (contains(icd.file, "/")) together.job.also_loads.push_back(icd.file);
  }
  return together;
}

Rows judge_together(const Snapshot& machine, const JobRows& together, const Rows& alone, const SmokeRequest& request) {
  Rows drivers = alone;
  std::erase_if(drivers, [](const SmokeResult& row) { return row.runtime != Api::OpenCl; });
  Rows rows = {sum_up(together, drivers)};
  const bool explained = std::ranges::any_of(drivers, &SmokeResult::died_listing);
  if (rows[0].shows_conflict() && !explained) append(rows, failing_pair(machine, drivers, request));
  return rows;
}

}  // namespace gpuready
