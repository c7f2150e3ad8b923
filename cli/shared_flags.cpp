#include "cli/shared_flags.hpp"

#include <unistd.h>

#include "base/deadline.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "checkup/checkup.hpp"
#include "checkup/collect.hpp"
#include "checkup/policy.hpp"
#include "cli/progress.hpp"
#include "model/json.hpp"
#include "probe/hip_folder.hpp"
#include "report/markdown.hpp"
#include "report/pasteable.hpp"
#include "report/redaction.hpp"
#include "report/terminal.hpp"

namespace gpuready {

Option MachineFlags::quick_option() { return {"--quick", "", "Load no GPU runtime, and run no kernel.", &quick}; }
Option MachineFlags::timeout_option() {
  return {"--timeout", "S", "Seconds that each probe, file and call to an engine may take. Default: 30.", &timeout};
}
Option MachineFlags::rocm_path_option() { return {"--rocm-path", "DIR", "The HIP runtime to use.", &rocm_path}; }
Option MachineFlags::from_option() {
  return {"--from", "SNAPSHOT", "Take every fact from this snapshot, and none from this machine.", &from};
}
Option MachineFlags::for_option() { return {"--for", "USER", "Judge this account.", &for_user}; }
Option MachineFlags::for_service_option() {
  return {"--for-service", "UNIT", "Judge this systemd service's account, variables and sandbox.", &for_service};
}

Result<ProbeRequest> MachineFlags::request() const {
  constexpr double kLongestTimeout = 86'400;
  if (timeout && (*timeout <= 0 || *timeout > kLongestTimeout)) {
    return Error{format("--timeout takes seconds above 0 and up to {}, not {}", kLongestTimeout, *timeout)};
  }
  if (!for_user.empty() && !for_service.empty()) return Error{"give --for or --for-service, not both"};
  if (!from.empty() && !(for_user + for_service + rocm_path).empty()) {
    return Error{
        "a snapshot has its own user and runtime: --from goes with none of --for, --for-service and --rocm-path"};
  }
  if (timeout) set_time_limit(std::chrono::milliseconds(std::max(1, static_cast<int>(*timeout * 1000))));
  if (!rocm_path.empty()) {
    if (const auto found = hip_libraries_in(rocm_path); !found) return Error{"--rocm-path: " + found.error().message};
  }
  ProbeRequest request{
      .quick = quick, .for_user = for_user, .for_service = for_service, .rocm_path = real_path(rocm_path)};
  request.find_programs = for_user.empty() && for_service.empty();
  request.timeout_ms = static_cast<int>(time_limit().count());
  return request;
}

Result<Snapshot> MachineFlags::snapshot(const std::function<void(ProbeRequest&)>& adjust) const {
  auto wanted = request();
  if (!wanted) return wanted.error();
  if (!from.empty()) return load_snapshot(from);
  if (adjust) adjust(*wanted);
  ProgressLine progress;
  return collect(*wanted, [&](const std::string& step) { progress.show(step); });
}

Options PolicyFlags::options() {
  return {{"--expect-gpus", "N", "Fewer physical GPUs is an error; 0 allows a machine with none.", &expect_gpus},
          {"--require-runtime", "NAME", "This runtime must work. Repeatable.", &require_runtimes, all_names<Api>()},
          {"--ignore", "ID[:SEL]", "Leave out this finding, on these GPUs or on all. Repeatable.", &ignore},
          {"--fail-on", "ID[:SEL]", "Count this warning as a fault, on these GPUs or on all. Repeatable.", &fail_on}};
}

Result<Policy> PolicyFlags::policy() const {
  if (expect_gpus && *expect_gpus < 0) return Error{format("--expect-gpus takes 0 or more, not {}", *expect_gpus)};
  Policy policy{.expect_gpus = expect_gpus, .ignore = ignore, .fail_on = fail_on};
  for (const std::string& name : require_runtimes) {
    const auto api = enum_named<Api>(name);
    if (!api) return Error{format("--require-runtime takes one of {}, not '{}'", join(all_names<Api>(), ", "), name)};
    policy.require_runtimes.push_back(*api);
  }
  if (const Status valid = validate_policy_ids(policy); !valid) return valid.error();
  return policy;
}

Option OutputFlags::json_option() { return {"--json", "", "Print the report as one JSON object.", &json}; }

Options OutputFlags::options() {
  return {json_option(),
          {"--markdown", "", "Print it for a bug report, with no names or serial numbers.", &markdown},
          {"--verbose", "", "Print all the evidence.", &verbose}};
}

Status OutputFlags::validate() const {
  if (!json || !markdown) return Done{};
  return Error{"give --json or --markdown, not both; `gpuready snapshot` prints JSON that is fit to share"};
}

void OutputFlags::print_report(const Report& report, const Strings& images) const {
  TerminalStyle style = style_for(STDOUT_FILENO);
  style.verbose = verbose;
  if (markdown) return print(render_markdown(redacted(report, images)));
  const Report shown = with_pasteable_commands(report);
  print(json ? report_to_json(shown) + '\n' : render_report(shown, style));
}

Result<std::string> read_snapshot_text(const std::string& path) {
  return path == "-" ? read_all(STDIN_FILENO, "standard input", kSnapshotSizeLimit)
                     : read_file(path, kSnapshotSizeLimit);
}

Result<Snapshot> load_snapshot(const std::string& path) {
  const auto text = read_snapshot_text(path);
  if (!text) return text.error();
  auto snapshot = snapshot_from_json(*text);
  if (!snapshot) return Error{format("{}: {}", path, snapshot.error().message)};
  return snapshot;
}

int exit_status(const Report& report) {
  if (has_error(report.findings)) return kExitFault;
  return report.verdict == Verdict::Ready || report.snapshot.quick ? kExitOk : kExitUnverified;
}

}  // namespace gpuready
