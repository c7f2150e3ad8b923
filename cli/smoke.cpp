#include "kernels/smoke.hpp"

#include <unistd.h>

#include "checkup/checkup.hpp"
#include "cli/progress.hpp"
#include "cli/shared_flags.hpp"
#include "kernels/protocol.hpp"
#include "model/json.hpp"
#include "probe/probe.hpp"
#include "queries/selector.hpp"
#include "report/smoke_rows.hpp"
#include "rules/install/serving.hpp"
#include "rules/topic.hpp"
#include "rules/video/drivers.hpp"

namespace gpuready {
namespace {

int status_of_tests(const Snapshot& machine) {
  if (std::ranges::any_of(machine.smoke, &SmokeResult::went_wrong)) return kExitFault;
  if (std::ranges::any_of(machine.smoke, &SmokeResult::proves_gpu)) return kExitOk;
  const auto is_video = [](const SmokeResult& row) { return row.runtime == Api::VaApi; };
  if (std::ranges::all_of(machine.smoke, is_video) &&
      std::ranges::count(machine.smoke, SmokeStatus::Passed, &SmokeResult::status) > 0) {
    return kExitOk;
  }
  const bool ran = std::ranges::any_of(machine.smoke, [](const SmokeResult& row) {
    return row.status == SmokeStatus::Passed && row.test == kVectorSquare;
  });
  return ran && machine.gpus.empty() ? kExitOk : kExitUnverified;
}

// What the tests showed, without the doctor's other findings.
Findings findings_of_tests(const Snapshot& machine) {
  Findings findings = apply_rules(machine);
  std::erase_if(findings, [](const Finding& finding) {
    const FindingIds from_deep_tests = {id::kGpuSlow, id::kOpenclFeatureMissing, id::kOpenclCompilerQuirk,
                                        id::kVideoCodecsMissing};
    return !is_kernels_fault(finding.id) && !has(from_deep_tests, finding.id);
  });
  return findings;
}

// The doctor says nothing of VA-API where libva is absent, but here it was asked for.
Findings absent_libva(const Snapshot& machine) {
  Findings findings;
  for (const Gpu* gpu : accessible_gpus(machine)) {
    if (!machine.video.libva.path.empty() || video_driver_serves(machine, *gpu)) continue;
    findings.push_back(missing_video_driver(machine, *gpu));
  }
  std::erase_if(findings, [](const Finding& finding) { return finding.id != id::kVaapiDriverMissing; });
  return findings;
}

std::string closing_line(const Snapshot& machine, int status) {
  const auto count = [&](auto counts) { return std::ranges::count_if(machine.smoke, counts); };
  const size_t passed =
      count([](const SmokeResult& row) { return row.status == SmokeStatus::Passed && row.test != kAllIcds; });
  if (status == kExitOk) return counted(passed, "test") + " passed.";
  if (status == kExitFault)
    return format("{} passed, and {} did not.", counted(passed, "test"), count(&SmokeResult::went_wrong));
  return passed == 0 ? "No kernel ran." : "No kernel ran on a GPU.";
}

Strings names_of_deep_tests() {
  Strings names;
  for (const DeepTest& test : deep_tests()) names.emplace_back(test.name);
  return names;
}

// The named runtimes and tests that no row says were run.
Strings left_out(Strings asked_for, const Snapshot& machine) {
  for (const SmokeResult& row : machine.smoke) {
    if (row.status == SmokeStatus::Skipped || row.test == kAllIcds) continue;
    std::erase(asked_for, row.test);
    std::erase(asked_for, name_of(row.runtime));
  }
  return asked_for;
}

class SmokeCommand : public Command {
 public:
  Options options() override {
    return {{"--runtime", "NAME", "Test only this runtime. Repeatable.", &runtimes_, all_names<Api>()},
            {"--gpus", "SEL", "Test only these GPUs, and no CPU device.", &gpus_},
            {"--deep", "", "Add the slower tests: features, queues, libraries, memory and bandwidth.", &deep_},
            {"--test", "NAME", "Add only this one of the slower tests. Repeatable.", &tests_, names_of_deep_tests()},
            machine_.timeout_option(),
            machine_.rocm_path_option(),
            output_.json_option(),
            {"--verbose", "", "Print every row, and what the runtimes said.", &output_.verbose}};
  }

  int run() override {
    const auto request = machine_.request();
    if (!request) return refuse(request.error());
    const auto report = examine(*request);
    if (!report) return refuse(report.error());
    int status = status_of_tests(report->snapshot);
    if (status == kExitOk && has_error(findings_of_tests(report->snapshot))) status = kExitFault;
    std::string closing = closing_line(report->snapshot, status);
    Strings named = runtimes_;
    append(named, tests_);
    if (const Strings left = left_out(named, report->snapshot); status != kExitFault && !left.empty()) {
      status = kExitUnverified;
      closing += format(" No device here could run {}.", listed(left, left.size()));
    }
    TerminalStyle style = style_for(STDOUT_FILENO);
    style.verbose = output_.verbose;
    const std::string table = render_smoke_rows(report->snapshot.smoke, style);
    print(output_.json ? report_to_json(*report) + '\n'
                       : format("{}{}{}{}\n", table, table.empty() ? "" : "\n",
                                render_findings(report->findings, style), closing));
    return status;
  }

 private:
  // The tests need little of the machine. The rest is read only when there is something to explain.
  [[nodiscard]] Result<Report> examine(const ProbeRequest& whole) const {
    ProgressLine progress;
    ProbeRequest brief = whole;
    const bool needs_all_facts = deep_ || !tests_.empty();
    if (!needs_all_facts) brief.sections = sections_for_smoke();
    Result<Snapshot> machine = probe_machine(brief);
    if (!machine) return machine.error();
    Result<SmokeRequest> tests = tests_for(*machine);
    if (!tests) return tests.error();
    tests->timeout = whole.timeout();
    tests->progress = [&](const std::string& step) { progress.show(step); };
    machine->quick = false;
    machine->smoke = run_smoke(*machine, *tests);

    Findings findings = findings_of_tests(*machine);
    if (status_of_tests(*machine) == kExitOk && !has_error(findings)) return conclude(*machine, findings);
    progress.show("Looking for the cause");
    Result<Snapshot> all_facts = needs_all_facts ? machine : probe_machine(whole);
    if (!all_facts) return all_facts.error();
    all_facts->quick = false;
    all_facts->smoke = machine->smoke;
    return judge(*all_facts, {}, has(tests->runtimes, Api::VaApi) ? absent_libva(*all_facts) : Findings{});
  }

  [[nodiscard]] Result<SmokeRequest> tests_for(const Snapshot& machine) const {
    SmokeRequest tests{.deep = deep_, .tests = tests_};
    for (const std::string& name : runtimes_) tests.runtimes.push_back(enum_named<Api>(name).value_or(Api::Hip));
    if (gpus_ == "all") return tests;
    const auto chosen = select_gpus(machine.gpus, gpus_);
    if (!chosen) return Error{"--gpus: " + chosen.error().message};
    tests.gpus = ids_of(*chosen);
    return tests;
  }

  MachineFlags machine_;
  OutputFlags output_;
  Strings runtimes_;
  Strings tests_;
  std::string gpus_ = "all";
  bool deep_ = false;
};

const CommandEntry kSmokeCommand{"smoke", "Run a small kernel on every device, and check its answer.",
                                 make_command<SmokeCommand>};

}  // namespace
}  // namespace gpuready
