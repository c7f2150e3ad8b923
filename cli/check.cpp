#include <unistd.h>

#include <future>

#include "base/deadline.hpp"
#include "base/format.hpp"
#include "cli/service_flags.hpp"
#include "daemon/slurm.hpp"

namespace gpuready {
namespace {

constexpr std::chrono::milliseconds kCheckDeadline{2700};
constexpr std::chrono::milliseconds kSlurmShowDeadline{2000};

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
};

class Check : public Command {
 public:
  Options options() override {
    Options all = {
        {"--format", "NAME", "The scheduler that reads the answer.", &format_, {"npd", "nagios", "slurm"}, true},
        {"--drain", "", "Drain this Slurm node while GPU jobs would fail there.", &drain_}};
    append(all, flags_.options({"--config", "--listen", "--timeout", "--state-dir", "--node-name", "--require-kernel",
                                "--for", "--rocm-path", "--expect-gpus", "--require-runtime", "--ignore"}));
    return all;
  }

  int run() override {
    if (drain_ && format_ != "slurm") return refuse({"--drain goes with --format slurm"});
    const auto deadline = std::chrono::steady_clock::now() + kCheckDeadline;
    // On a thread, since even reading the settings can hang.
    auto pending = std::async(std::launch::async, [this, deadline] { return examine(deadline); });
    const bool ended = pending.wait_until(deadline + std::chrono::milliseconds(100)) == std::future_status::ready;
    const Strings stuck = overdue_paths(kCheckDeadline / 4);
    const std::string late = stuck.empty() ? "the checks did not end in time" : stuck.front() + " did not answer";
    const int status = answer(ended ? pending.get() : CheckResult{CheckStatus::Unknown, late});
    if (!ended) ::_exit(status);
    return status;
  }

  [[nodiscard]] bool keeps_own_deadlines() const override { return true; }

 private:
  CheckResult examine(std::chrono::steady_clock::time_point deadline) {
    const auto settings = flags_.resolve();
    if (!settings) return wrong_setting(settings.error());
    std::future<Result<SlurmNode>> shown;
    if (drain_) shown = std::async(std::launch::async, show_slurm_node, settings->node_name, kSlurmShowDeadline);
    auto result = run_check(*settings);
    if (!result) return wrong_setting(result.error());
    if (!drain_) return *result;
    const Result<SlurmNode> node = shown.get();
    const auto left = std::chrono::floor<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    const auto done = node ? update_slurm_node(*node, *result, left) : node.error();
    if (!done && result->status != CheckStatus::Critical) result->status = CheckStatus::Unknown;
    if (!done || !done->empty()) result->text += format(" ({})", done ? *done : done.error().message);
    return *result;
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
  bool drain_ = false;
};

const CommandEntry kCheck("check", "One line and an exit status, for Kubernetes, Nagios or Slurm.",
                          make_command<Check>);

}  // namespace
}  // namespace gpuready
