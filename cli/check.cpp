#include <unistd.h>

#include <future>

#include "base/deadline.hpp"
#include "base/format.hpp"
#include "cli/service_flags.hpp"
#include "daemon/slurm_drain.hpp"
#include "probe/probe.hpp"

namespace gpuready {
namespace {

constexpr std::chrono::milliseconds kCheckDeadline{2700};
// Each probe and worker has a deadline of its own. This one is for what has none.
constexpr std::chrono::milliseconds kKernelDeadline = std::chrono::minutes(15);
constexpr std::chrono::seconds kSlurmDeadline{20};
constexpr std::string_view kPrologFormat = "slurm-prolog";

// Each scheduler's words, by CheckStatus.
struct SchedulerFormat {
  std::string_view name;
  std::array<int, 4> statuses;
  std::array<std::string_view, 4> prefixes;
  size_t line_limit;
};

constexpr SchedulerFormat kSchedulerFormats[] = {
    {"npd", {0, 0, 1, 2}, {"", "", "", "unknown: "}, 80},
    {"nagios", {0, 1, 2, 3}, {"GPU OK - ", "GPU WARNING - ", "GPU CRITICAL - ", "GPU UNKNOWN - "}, 400},
    {"slurm", {0, 0, 1, 2}, {"gpuready: ", "gpuready: ", "gpuready: ", "gpuready: unknown: "}, 400},
    // Slurm drains the node of a prolog that fails, so a doubt must not fail it.
    {kPrologFormat, {0, 0, 1, 0}, {"gpuready: ", "gpuready: ", "gpuready: ", "gpuready: unknown: "}, 400},
};

class Check : public Command {
 public:
  Options options() override {
    Strings formats;
    for (const SchedulerFormat& scheduler : kSchedulerFormats) formats.emplace_back(scheduler.name);
    Options all = {
        {"--format", "NAME", "The scheduler that reads the answer.", &format_, formats, true},
        {"--gpus", "SEL", "Judge only these GPUs. Repeatable.", &gpus_},
        {"--fresh", "", "Answer after a kernel that starts now, which may take longer than 3 s.", &fresh_},
        {"--drain", "", "Drain this Slurm node while GPU jobs would fail there.", &drain_},
        {"--retest", "", "With no service, run the kernel that a drained node needs to come back.", &retest_}};
    append(all, flags_.options(words("--config --listen --timeout --state-dir --node-name --require-kernel --for "
                                     "--rocm-path --expect-gpus --require-runtime --ignore --fail-on --brake-percent "
                                     "--brake-nodes --brake-window")));
    return all;
  }

  int run() override {
    if (format_ == kPrologFormat) drain_ = fresh_ = true;
    if (drain_ && !format_.starts_with("slurm")) return refuse({"--drain goes with --format slurm"});
    if (retest_ && !drain_) return refuse({"--retest goes with --drain"});
    const auto limit = fresh_ || retest_ ? kKernelDeadline : kCheckDeadline;
    deadline_ = std::chrono::steady_clock::now() + limit;
    // On a thread, since even reading the settings can hang.
    auto pending = std::async(std::launch::async, [this] { return examine(); });
    const bool ended = pending.wait_until(deadline_ + std::chrono::milliseconds(100)) == std::future_status::ready;
    const Strings stuck = overdue_paths(limit / 4);
    const std::string late = stuck.empty() ? "the checks did not end in time" : stuck.front() + " did not answer";
    const int status = answer(ended ? pending.get() : CheckResult{CheckStatus::Unknown, late});
    if (!ended) ::_exit(status);
    return status;
  }

  [[nodiscard]] bool keeps_own_deadlines() const override { return true; }

 private:
  [[nodiscard]] Instant slurm_deadline() const {
    return std::min(deadline_, std::chrono::steady_clock::now() + kSlurmDeadline);
  }

  CheckResult examine() {
    const auto settings = flags_.resolve();
    if (!settings) return wrong_setting(settings.error());
    const auto show_node = [&] { return show_slurm_node(settings->node_name, slurm_deadline()); };
    const std::string selector = join(gpus_, ",");
    CheckRequest request{lower(trim(selector)) == "all" ? "" : selector,
                         fresh_ ? CheckRequest::Kernel::Fresh : CheckRequest::Kernel::None};
    if (format_ == kPrologFormat && selector.empty()) {
      if (variable("SLURM_JOB_GPUS").value_or("").empty()) return {CheckStatus::Ok, "the job has no GPU"};
      const auto machine = probe_machine({.timeout_ms = settings->probe.timeout_ms, .sections = {"state"}});
      if (!machine) return wrong_setting(machine.error());
      request.gpus = job_gpus(current_environment(), show_node().value_or({}), machine->bound_gpus());
    }
    // After a kernel, the node is shown as it is by then.
    FileDescriptor turn;
    const auto take_turn = [&] {
      turn = lock_slurm_node(settings->node_name, std::chrono::milliseconds(fresh_ || retest_ ? 10'000 : 500));
      return show_node();
    };
    auto shown = std::async(drain_ && !fresh_ ? std::launch::async : std::launch::deferred, take_turn);
    auto result = run_check(*settings, request);
    if (!result) return wrong_setting(result.error());
    if (!drain_) return *result;
    Result<SlurmNode> node = shown.get();
    if (retest_ && !fresh_ && node && node->drained_by_us() && result->kernel_may_help) {
      turn = FileDescriptor();
      result = run_check(*settings, {request.gpus, CheckRequest::Kernel::WhereDue});
      if (!result) return wrong_setting(result.error());
      node = take_turn();
    }
    return with_outcome(*result, node ? update_slurm_node(*settings, *node, *result, slurm_deadline()) : node.error());
  }

  [[nodiscard]] CheckResult with_outcome(CheckResult result, const Result<DrainOutcome>& outcome) const {
    const std::string said = outcome ? std::string(describe(*outcome)) : outcome.error().message;
    if (!said.empty()) result.text += format(" ({})", said);
    if (!outcome && result.status != CheckStatus::Critical) result.status = CheckStatus::Unknown;
    // A prolog fails only for a node that is to be out, or Slurm's own drain would undo the brake.
    const bool stays_in =
        outcome ? *outcome == DrainOutcome::HeldBack || *outcome == DrainOutcome::NoEvidence : !result.health.hard;
    if (format_ == kPrologFormat && result.status == CheckStatus::Critical && stays_in) {
      result.status = CheckStatus::Warning;
    }
    return result;
  }

  // Not status 2, which Nagios would take for a dead GPU. The line may be cut, so the whole message is noted too.
  static CheckResult wrong_setting(const Error& error) {
    note(error.message);
    return {CheckStatus::Unknown, error.message};
  }

  [[nodiscard]] int answer(const CheckResult& result) const {
    const SchedulerFormat& scheduler = *std::ranges::find(kSchedulerFormats, format_, &SchedulerFormat::name);
    const auto status = static_cast<size_t>(result.status);
    // Nagios reads what follows a bar as performance data.
    const std::string text = format("{}{}", scheduler.prefixes.at(status), replace_all(result.text, "|", "/"));
    print(one_line(text, scheduler.line_limit) + '\n');
    return scheduler.statuses.at(status);
  }

  ServiceFlags flags_;
  std::string format_;
  Strings gpus_;
  bool fresh_ = false;
  bool drain_ = false;
  bool retest_ = false;
  Instant deadline_;
};

const CommandEntry kCheck("check", "One line and an exit status, for Kubernetes, Nagios or Slurm.",
                          make_command<Check>);

}  // namespace
}  // namespace gpuready
