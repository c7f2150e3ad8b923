#include "kernels/worker/trial.hpp"

#include <array>

#include "base/child.hpp"

namespace gpuready {
namespace {

void record(SmokeResult& row, const Failure& failure) {
  using enum SmokeCause;
  const bool skipped = has(std::array{Busy, NoDevice, Unsupported, Untrusted}, failure.cause);
  row.status = skipped ? SmokeStatus::Skipped : SmokeStatus::Failed;
  row.cause = failure.cause;
  row.detail = failure.detail;
  row.error = failure.error;
  row.code = failure.code;
  row.output = failure.output;
}

}  // namespace

void Trial::begin(Stage stage) {
  row.stage = stage;
  tell(Phase::Running);
}

void Trial::attempt(const std::function<void()>& test) {
  try {
    test();
    row.status = SmokeStatus::Passed;
  } catch (const Failure& failure) {
    record(row, failure);
  } catch (const std::bad_alloc&) {
    record(row, {SmokeCause::OutOfMemory, "the host's memory is exhausted"});
  }
}

void Trial::tell(Phase phase) const { send_message(update_to_json({slot_, phase, row})); }

}  // namespace gpuready
