#include "daemon/check_result.hpp"

#include <cerrno>

#include "base/format.hpp"
#include "daemon/examiner.hpp"
#include "daemon/kernel_runner.hpp"
#include "daemon/machine_reader.hpp"
#include "daemon/service_client.hpp"
#include "daemon/state_store.hpp"
#include "queries/selector.hpp"
#include "rules/causes.hpp"
#include "rules/health/unexamined.hpp"

namespace gpuready {
namespace {

// Of the service's answer and the probe together. NVML can take most of it to start.
constexpr std::chrono::milliseconds kCheckTimeLimit{1900};

CheckResult result_of(const Health& health) {
  if (!health.healthy) {
    std::string text = health.ids.empty() ? name_of(health.status) : join(health.ids, ", ");
    if (!health.gpus.empty()) text += " on " + listed(health.gpus, 2);
    const CheckStatus status = health.ids.empty() && !health.drain ? CheckStatus::Unknown : CheckStatus::Critical;
    return {status, health.summary.empty() ? text : format("{}: {}", text, health.summary), health};
  }
  if (has(health.warnings, name_of(id::kStateUnreadable))) {
    return {CheckStatus::Unknown,
            format("{}: earlier faults cannot be read from state.json", name_of(id::kStateUnreadable)), health};
  }
  if (!health.warnings.empty())
    return {CheckStatus::Warning, "no fault was seen, but see " + listed(health.warnings), health};
  if (!health.silenced.empty()) return {CheckStatus::Ok, "silenced for now: " + listed(health.silenced), health};
  return {CheckStatus::Ok, health.verified ? "no fault, and a kernel has passed" : "no fault; no kernel has proved it",
          health};
}

CheckResult result_of_gate(const Health& health) {
  CheckResult result = result_of(health);
  const auto is_kernels = [](const std::string& id) { return is_kernels_fault(FindingId(id)); };
  if (health.healthy && !health.verified && std::ranges::none_of(health.silenced, is_kernels)) {
    return {CheckStatus::Unknown, "no fault was seen, but the kernel could not run on each GPU", health};
  }
  return result;
}

bool is_worth_keeping(const HealthState& state) {
  return !state.faults.empty() || std::ranges::any_of(state.cards, [](const auto& card) {
    return card.second.record.faulty || !card.second.record.hang_times.empty();
  });
}

// The checks with no service, by the service's own policy.
class OwnCheck {
 public:
  explicit OwnCheck(ServiceSettings settings) : settings_(std::move(settings)), examiner_(settings_) {}

  Result<CheckResult> run(const CheckRequest& request) {
    if (const Status read = examine(); !read) return read.error();
    if (!examination_.report) return CheckResult{CheckStatus::Unknown, examination_.unread.why};
    if (const Status chosen = choose_gpus(examination_.report->snapshot, request.gpus); !chosen) return chosen.error();
    const uint64_t asked_at = examination_.probe_began;
    if (request.kernel != CheckRequest::Kernel::None) {
      if (const Status ran = run_kernel_here(request.kernel); !ran) return ran.error();
    }
    examination_.kernel_tried = true;
    examination_.require_kernel = false;
    const bool is_gate = request.kernel == CheckRequest::Kernel::Fresh;
    const Instant now = examination_.whole_at;
    const auto fresh = is_gate ? assess_fresh(examination_, gpus_, asked_at, now) : std::nullopt;
    const Health health = fresh.value_or(assess(examination_, gpus_, now));
    if (health.healthy && examination_.unread) return CheckResult{CheckStatus::Unknown, examination_.unread.why};
    if (health.healthy && settings_.require_kernel && !health.verified && !is_gate) {
      return CheckResult{CheckStatus::Unknown, "a kernel is required, and no service has a result"};
    }
    CheckResult result = is_gate ? result_of_gate(health) : result_of(health);
    result.kernel_may_help = std::ranges::all_of(
        examination_.faults, [](const Finding& fault) { return lasts_of(fault) <= Lasts::UntilKernelPasses; });
    return result;
  }

  // Those that were judged, as a selector that means the same to a service outside this container.
  [[nodiscard]] std::string selector() const { return join(gpus_, ","); }

 private:
  Status choose_gpus(const Snapshot& machine, const std::string& selector) {
    if (selector.empty()) {
      if (Strings own = runnable_gpus(machine); own.size() < machine.bound_gpus().size()) gpus_ = std::move(own);
      return Done{};
    }
    const std::vector<Gpu> known = known_gpus(machine);
    const auto chosen = select_gpus(known, selector);
    if (!chosen) return Error{"--gpus: " + chosen.error().message};
    gpus_ = ids_of(*chosen);
    return Done{};
  }

  Status examine() {
    const Moment began = Moment::now();
    auto machine = read_machine(settings_);
    if (!machine) return machine.error();
    const HealthState stored = machine->state;
    if (examination_.checks == 0) examination_ = examiner_.blank(began.instant);
    examination_ = examiner_.examine(std::move(*machine), began, ended_, examination_);
    if (examination_.report) keep_state(*examination_.report, stored);
    return Done{};
  }

  // With no service to remember it, a fault would end when the kernel's log wraps. A sound machine gets no file.
  void keep_state(const Report& report, const HealthState& stored) const {
    const HealthState& state = examiner_.state();
    const bool record_is_unread = std::ranges::any_of(report.snapshot.unchecked, hides_state);
    if (record_is_unread || (stored.cards.empty() && !is_worth_keeping(state)) || same_state(state, stored)) return;
    if (const auto folder = writable_state_folder(settings_.state_dir)) {
      static_cast<void>(save_state_as_owner(*folder, report.snapshot, state));
    }
  }

  Status run_kernel_here(CheckRequest::Kernel kind) {
    if (!examination_.report) return Done{};
    const Snapshot machine = examination_.report->snapshot;
    const Strings chosen = runnable_gpus(machine, gpus_);
    KernelRequests requests;
    for (const std::string& gpu : kind == CheckRequest::Kernel::Fresh ? chosen : Strings{}) {
      requests[gpu] = examination_.probe_began;
    }
    auto run = examiner_.plan_kernel(examination_, requests, false);
    if (run) std::erase_if(run->gpus, [&](const std::string& gpu) { return !has(chosen, gpu); });
    if (!run || run->gpus.empty()) return Done{};
    ended_ = run_kernel(std::move(*run), machine, settings_);
    return examine();
  }

  ServiceSettings settings_;
  Examiner examiner_;
  Examination examination_;
  std::optional<KernelRun> ended_;
  Strings gpus_;  // None for the machine.
};

Result<CheckResult> check_quickly(ServiceSettings settings, const CheckRequest& request) {
  const Instant deadline = std::chrono::steady_clock::now() + kCheckTimeLimit;
  const auto answer = ask_service(settings, request.gpus);
  if (!answer) return answer.error();
  const std::optional<Health>& health = *answer;
  Result<CheckResult> result = result_of(health.value_or(Health{}));
  if (!health || health->status == HealthStatus::Starting) {
    const auto left = std::chrono::floor<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    settings.probe.timeout_ms = std::clamp(static_cast<int>(left.count()), 1, settings.probe.timeout_ms);
    if (settings.runs_kernel_elsewhere()) settings.require_runtimes.clear();  // They are in the image, and not here.
    result = OwnCheck(settings).run(request);
    if (result) result->provisional = health.has_value();
  }
  if (result && health) result->kernel_may_help = false;
  return result;
}

// A service that has no new kernel to give still knows the GPUs' faults.
CheckResult unless_service_knows_worse(const CheckResult& result, const ServiceSettings& settings,
                                       const std::string& selector) {
  const std::optional<Health> known = ask_service(settings, selector).value_or(std::nullopt);
  return known && known->drain ? result_of(*known) : result;
}

Result<CheckResult> check_after_kernel(const ServiceSettings& settings, const CheckRequest& request) {
  const auto answer = ask_service_fresh(settings, request.gpus);
  if (!answer && answer.error().code == ETIMEDOUT) {
    return unless_service_knows_worse({CheckStatus::Unknown, answer.error().message}, settings, request.gpus);
  }
  if (!answer) return answer.error();
  if (const std::optional<Health>& health = *answer) return result_of_gate(*health);
  OwnCheck own(settings);
  auto result = own.run(request);
  if (!result || result->status == CheckStatus::Critical) return result;
  return unless_service_knows_worse(*result, settings, own.selector());
}

}  // namespace

Result<CheckResult> run_check(const ServiceSettings& settings, const CheckRequest& request) {
  using Kernel = CheckRequest::Kernel;
  auto result = request.kernel == Kernel::None    ? check_quickly(settings, request)
                : request.kernel == Kernel::Fresh ? check_after_kernel(settings, request)
                                                  : OwnCheck(settings).run(request);
  if (result) result->partial = !request.gpus.empty();
  return result;
}

std::string one_line(std::string_view text, size_t bytes) {
  std::string line = printable(replace_all(text, "\n", " "));
  if (line.size() <= bytes) return line;
  size_t end = bytes - 3;
  while (end > 0 && (static_cast<unsigned char>(line[end]) & 0xC0) == 0x80) --end;
  return line.substr(0, end) + "...";
}

}  // namespace gpuready
