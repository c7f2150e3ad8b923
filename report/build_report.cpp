#include "report/build_report.hpp"

#include "base/files.hpp"
#include "base/format.hpp"
#include "model/json.hpp"
#include "model/workload_json.hpp"
#include "queries/code_fit.hpp"

namespace gpuready {
namespace {

constexpr size_t kBuildRowsShown = 8;

void add_build_rows(std::string& text, std::string label, Strings rows, const TerminalStyle& style) {
  if (!style.verbose && rows.size() > kBuildRowsShown + 1) {
    const size_t hidden = rows.size() - kBuildRowsShown;
    rows.resize(kBuildRowsShown);
    rows.push_back(format("{} more, with --verbose", hidden));
  }
  for (const std::string& row : rows) text += format("{:<11}{}\n", std::exchange(label, ""), wrap(row, 11, style));
}

std::string binary_row(const GpuBinary& binary, const TerminalStyle& style) {
  Strings runtimes;
  for (const Api api : binary.runtimes) runtimes.push_back(name_of(api));
  const std::string holds = !binary.targets.empty()       ? join(binary.targets, " ")
                            : binary.kernel_packs.empty() ? "calls " + listed(runtimes)
                                                          : "no kpack archive found";
  return format("{}: {}", style.verbose ? binary.path : base_name(binary.path), holds);
}

std::string coverage_text(const GpuCoverage& coverage) {
  if (coverage.libraries == 0) return "no machine code for this vendor";
  if (coverage.fit == CodeFit::Unknown) return "its target is not known, so the code cannot be compared";
  if (coverage.fit == CodeFit::None) return "no code for it";
  std::string text = format("runs the {} code{}", coverage.code,
                            coverage.fit == CodeFit::Portable ? ", compiled at the first start" : "");
  if (coverage.libraries == 1) return text;
  return format("{}; {} of {} libraries have some", text, coverage.covered, coverage.libraries);
}

std::string build_answer(const Report& report, const std::vector<GpuCoverage>& rows) {
  if (report.verdict == Verdict::NotReady) return "No, not as it is. The fix is above.";
  if (rows.empty()) return "There is no GPU here to compare it with. --from takes another machine's snapshot.";
  if (std::ranges::find(report.findings, Severity::Warning, &Finding::severity) != report.findings.end()) {
    return "Perhaps: see the warnings above.";
  }
  if (std::ranges::any_of(rows, [](const GpuCoverage& row) { return row.covered > 0; })) {
    return "Yes, by its code. Nothing was run; `gpuready doctor` tests the machine.";
  }
  return "Nothing in it rules these GPUs out. Nothing was run; `gpuready doctor` tests the machine.";
}

}  // namespace

std::string render_build_report(const Report& report, const Build& build, const TerminalStyle& style) {
  Strings frameworks;
  Strings code;
  Strings calls;
  Strings gpus;
  for (const Framework& framework : build.frameworks) {
    frameworks.push_back(framework_title(framework) +
                         (framework.backend.empty() ? "" : ", for " + backend_title(framework)));
  }
  for (const BlasKernels& kernels : build.blas)
    code.push_back(format("{}: {}", kernels.library, join(kernels.targets, " ")));
  for (const GpuBinary& binary : build.binaries)
    (binary.targets.empty() ? calls : code).push_back(binary_row(binary, style));
  append(code, calls);
  const std::vector<GpuCoverage> coverage = coverage_of(report.snapshot, build);
  for (const GpuCoverage& row : coverage)
    gpus.push_back(trim(format("{} {}", row.gpu, row.target)) + ": " + coverage_text(row));

  std::string text = render_findings(report.findings, style);
  add_build_rows(text, "Build", {format("{} ({})", build.path, name_of(build.kind))}, style);
  add_build_rows(text, "Framework", frameworks, style);
  add_build_rows(text, "GPU code", code.empty() ? Strings{"none"} : code, style);
  add_build_rows(text, "Not read", build.unread, style);
  add_build_rows(text, "GPUs", gpus, style);
  return format("{}\n{}\n", text, wrap(build_answer(report, coverage), 0, style));
}

std::string build_report_to_json(const Report& report, const Build& build) {
  return report_to_json(
      report, {{"build", build_to_json(build)}, {"coverage", coverage_to_json(coverage_of(report.snapshot, build))}});
}

}  // namespace gpuready
