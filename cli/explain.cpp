#include <unistd.h>

#include "base/encoding.hpp"
#include "base/files.hpp"
#include "checkup/checkup.hpp"
#include "cli/pages.hpp"
#include "cli/shared_flags.hpp"
#include "rules/error_text.hpp"

namespace gpuready {
namespace {

constexpr size_t kLogSizeLimit = size_t{32} << 20;

bool looks_like_an_id(const std::string& text) {
  return contains(text, "-") && text.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") == std::string::npos;
}

bool accounts_for(const Finding& finding, const Page& page) {
  return finding.id == page.id || has(finding.folded, page.id);
}

void print_findings(const char* heading, const Findings& findings) {
  if (!findings.empty()) print(format("{}\n\n{}", heading, render_findings(findings, style_for(STDOUT_FILENO))));
}

void explain_id(const Page& page, Findings present) {
  print(render_page(page, style_for(STDOUT_FILENO)));
  std::erase_if(present, [&](const Finding& finding) { return finding.id != page.id; });
  print_findings("\nFound here:", present);
}

void explain_error(const std::string& text, const Findings& present) {
  ErrorReading reading = read_error_text(text);
  if (!reading.codes.empty()) print(join(reading.codes, ".\n") + ".\n\n");
  Findings causes;
  Findings other_errors;
  for (const Finding& finding : present) {
    const auto is_explained = [&](const Page* page) { return accounts_for(finding, *page); };
    if (std::ranges::any_of(reading.pages, is_explained)) {
      causes.push_back(finding);
    } else if (finding.severity == Severity::Error) {
      other_errors.push_back(finding);
    }
  }
  if (reading.pages.empty()) print("gpuready knows no cause by this text.\n\n");
  print_findings("Found here, and known to cause this:", causes);
  print_findings(causes.empty() ? "Found here, and worth mending first:" : "Also found here:", other_errors);

  std::erase_if(reading.pages, [&](const Page* page) {
    return std::ranges::any_of(causes, [&](const Finding& cause) { return accounts_for(cause, *page); });
  });
  if (!reading.pages.empty()) print("Possible causes that were not found here:\n");
  for (const Page* page : reading.pages) print(format("  {:<32}{}\n", name_of(page->id), page->title));
  if (!reading.pages.empty()) print("\n`gpuready explain ID` says more of each.\n");
  if (causes.empty()) {
    print(
        "Next: `gpuready doctor` runs a kernel, `gpuready inspect PATH` checks a build, and\n"
        "`gpuready watch -- COMMAND` names the call that fails.\n");
  }
}

class ExplainCommand : public Command {
 public:
  Options options() override {
    return {{"ID_OR_ERROR_TEXT", "", "A finding's id, or an error as it was printed; - reads a whole log.", &words_},
            {"--list", "", "List every finding id.", &list_},
            {"--markdown", "", "With --list, print every page as Markdown.", &markdown_},
            machine_.from_option(),
            machine_.for_option(),
            machine_.for_service_option(),
            machine_.timeout_option()};
  }

  int run() override {
    if (list_) {
      print(markdown_ ? render_pages_as_markdown() : render_page_list());
      return kExitOk;
    }
    const auto text = words_ == Strings{"-"} ? read_all(STDIN_FILENO, "the log", kLogSizeLimit) : join(words_, " ");
    if (!text) return refuse(text.error());
    const std::string pasted = as_utf8(*text);
    const std::string id = lower(trim(pasted));
    if (id.empty()) return refuse({"give a finding's id or an error's text; `gpuready explain --list` gives the ids"});
    const Page* page = find_page(FindingId(id));
    if (page == nullptr && looks_like_an_id(id) && read_error_text(id).pages.empty()) return refuse_unknown_id(id);

    machine_.quick = true;
    auto snapshot = machine_.snapshot([](ProbeRequest& request) { request.follow_sudo = true; });
    if (!snapshot) return refuse(snapshot.error());
    const Findings present = judge(std::move(*snapshot)).findings;
    if (page != nullptr) {
      explain_id(*page, present);
    } else {
      explain_error(pasted, present);
    }
    return kExitOk;
  }

 private:
  static int refuse_unknown_id(const std::string& id) {
    const Strings similar = similar_ids(id);
    return refuse({format("there is no finding '{}'; {}`gpuready explain --list` gives them all", id,
                          similar.empty() ? "" : format("did you mean {}? ", similar.front()))});
  }

  MachineFlags machine_;
  Strings words_;
  bool list_ = false;
  bool markdown_ = false;
};

const CommandEntry kExplainCommand{"explain", "Explain a finding, or give the possible causes of a pasted error.",
                                   make_command<ExplainCommand>};

}  // namespace
}  // namespace gpuready
