#include "daemon/hang_count.hpp"

#include "queries/log_events.hpp"
#include "rules/topic.hpp"

namespace gpuready {
namespace {

constexpr ptrdiff_t kTooManyHangs = 5;
constexpr std::chrono::seconds kHangPeriod = std::chrono::days(1);

// The log keeps the times of a repeated line's first and last record, so those between are taken as evenly spread.
std::vector<int64_t> times_of_new_resets(const LoggedResets& resets, const CardRecord& record, const Moment& now) {
  const auto date_of = [&](uint64_t microseconds) {
    return now.since_1970 - static_cast<int64_t>((now.since_boot - std::min(microseconds, now.since_boot)) / 1'000'000);
  };
  const int64_t last = date_of(resets.last);
  const int64_t counted_until = record.hang_times.empty() ? INT64_MIN : record.hang_times.back();
  const int64_t first = std::min(last, std::max(date_of(resets.first), counted_until));
  const int64_t count = resets.count - record.resets_counted;
  const int64_t gaps = std::max<int64_t>(1, record.resets_counted == 0 ? count - 1 : count);
  std::vector<int64_t> times;
  for (int64_t back = std::min(count, int64_t{kTooManyHangs + 1}); back-- > 0;) {
    times.push_back(last - (last - first) * back / gaps);
  }
  return times;
}

}  // namespace

LoggedResets logged_resets(const Snapshot& machine, const std::string& card) {
  LoggedResets resets;
  int hangs = 0;
  // One reset logs several lines. A hive's sound cards are reset too, but log no hang of their own.
  for (const LogEvent& event : log_events(machine.kernel_log, card)) {
    if (event.detail == log_detail::kVerdict) continue;
    if (event.kind == EventKind::Hang || event.kind == EventKind::ResetBegun) hangs += event.count;
    if (event.kind == EventKind::ResetSucceeded && event.card == card && event.count > resets.count) {
      resets = {event.count, event.first_microseconds, event.microseconds};
    }
  }
  resets.count = std::min(resets.count, hangs);
  return resets;
}

std::optional<Finding> count_hangs(const Snapshot& machine, const std::string& card, HangEpisode episode,
                                   const Moment& now, CardRecord& record) {
  std::vector<int64_t> times;
  if (machine.kernel_log.readable) {
    const LoggedResets resets = logged_resets(machine, card);
    times = times_of_new_resets(resets, record, now);
    record.resets_counted = resets.count;
  }
  // A hang that stands is counted when it begins, and not again when a reset ends it.
  if (episode.was_open && !times.empty()) times.erase(times.begin());
  if (!episode.was_open && episode.is_open && times.empty()) times.push_back(now.since_1970);
  if (times.empty()) return std::nullopt;
  std::vector<int64_t>& kept = record.hang_times;
  append(kept, times);
  kept.erase(kept.begin(), kept.end() - std::min(std::ssize(kept), kTooManyHangs));
  if (std::ssize(kept) < kTooManyHangs || kept.front() < kept.back() - kHangPeriod.count()) return std::nullopt;
  return Finding{.id = id::kGpuHangsRepeatedly,
                 .summary = "The GPU keeps hanging. It recovers, but each time the jobs on it are lost.",
                 .evidence = {format("{}: {} hangs or more between {} and {}", card, kTooManyHangs,
                                     utc_timestamp(kept.front()), utc_timestamp(kept.back()))},
                 .fix = {{"If one job held it each time, look at that job. Otherwise update the driver and the "
                          "firmware, check power and cooling, and then replace the card."}}};
}

}  // namespace gpuready
