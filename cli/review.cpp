#include <unistd.h>

#include "base/environment.hpp"
#include "checkup/checkup.hpp"
#include "cli/plan_flags.hpp"
#include "cli/shared_flags.hpp"
#include "container/review_compose.hpp"
#include "model/json.hpp"
#include "report/terminal.hpp"
#include "rules/container/engines.hpp"

namespace gpuready {
namespace {

struct Reviewed {
  Findings findings;
  std::vector<Unchecked> unchecked;
  std::string subject;    // What was reviewed.
  std::string corrected;  // All of it; empty if nothing changes.
  std::string shown;      // The part of that which changes.
  StringMap members;      // For the JSON report.
};

std::string changed_services(const ComposeReview& review) {
  Document part;
  for (const std::string& name : review.changed) part.at("services").set(name, review.corrected["services"][name]);
  std::string text;
  for (const std::string& row : lines(write_yaml_document(part))) text += printable(row) + '\n';
  return text;
}

class ReviewCommand : public Command {
 public:
  Options options() override {
    Options all{
        {"FILE", "", "A Compose file or its folder, or several files to merge; by default, this folder.", &files_},
        {"--service", "NAME", "Review this service; by default, those that seem to want a GPU. Repeatable.",
         &services_},
        {"--env-file", "FILE", "Compose's variables; by default, .env beside the file.", &env_file_},
        {"--corrected", "", "Print only the corrected version, whole, and the findings on standard error.",
         &only_corrected_},
        output_.json_option(),
        machine_.from_option(),
        machine_.timeout_option(),
        {"--", "docker run ...", "A command to review instead, as words or in quotes.", &command_}};
    append(all, plan_.options());
    return all;
  }

  int run() override {
    if (!files_.empty() && !command_.empty()) return refuse({"give a Compose file or -- docker run ..., not both"});
    auto host = machine_.snapshot([](ProbeRequest& probe) {
      probe = plan_probe(probe);
      probe.settings[kEngineVersionSetting] = "always";
    });
    if (!host) return refuse(host.error());
    auto reviewed = command_.empty() ? review_files(*host) : review_command(*host);
    if (!reviewed) return refuse(reviewed.error());
    const bool faulty = has_error(reviewed->findings);
    host->smoke.clear();
    append(host->unchecked, reviewed->unchecked);
    if (output_.json) {
      reviewed->members["corrected"] =
          reviewed->shown.empty() || reviewed->corrected.empty() ? "null" : json_quote(reviewed->corrected);
      const Report report{std::move(*host), reviewed->findings, faulty ? Verdict::NotReady : Verdict::Unverified};
      print(report_to_json(report, reviewed->members) + '\n');
    } else if (only_corrected_) {
      explain_plan({.obstacles = reviewed->findings});
      print(reviewed->corrected);
    } else {
      print_review(*reviewed);
    }
    return faulty ? kExitFault : kExitOk;
  }

 private:
  [[nodiscard]] ImageView view(const Engine& engine, const RunLine& line) const {
    if (!machine_.from.empty()) return {.unknown = "a snapshot holds no images"};
    if (const auto remote = engine_remote({}, engine)) return {.unknown = remote->summary};
    return engine.unreachable.empty() ? view_image(engine, line) : ImageView{.unknown = engine.unreachable};
  }

  [[nodiscard]] Result<Reviewed> review_command(const Snapshot& host) const {
    auto command = parse_engine_command(command_);
    if (!command) return command.error();
    if (!plan_.engine.empty()) command->engine = enum_named<EngineKind>(plan_.engine).value_or(command->engine);
    const Engine engine = engine_of_command(host, *command);
    const auto review = review_launch(host, engine, command->line, view(engine, command->line), plan_.request());
    if (!review) return review.error();
    Strings whole = command->lead;
    append(whole, review->corrected(command->line).arguments());
    const std::string text = (command_.size() == 1 ? join_shell_words(whole, command_[0]) : shell_join(whole)) + '\n';
    return Reviewed{review->findings,
                    review->unchecked,
                    "this command",
                    text,
                    review->changes() ? "  " + text : "",
                    {{"command", json_list(whole)}}};
  }

  [[nodiscard]] Result<Reviewed> review_files(const Snapshot& host) const {
    const auto project = load_compose_project(files_.empty() ? Strings{"."} : files_, env_file_, current_environment());
    if (!project) return project.error();
    const Engine engine = choose_engine(host, plan_.request()).value_or(Engine{});
    const auto review = review_compose(host, engine, *project, services_, plan_.request(),
                                       [&](const RunLine& line) { return view(engine, line); });
    if (!review) return review.error();
    const Document* moved = project->moved_path(review->corrected);
    if (moved != nullptr && only_corrected_) {
      return Error{
          format("{}: '{}' would lead elsewhere in one merged file; leave out --corrected, and edit the files "
                 "as the review shows",
                 project->place(*moved), moved->text)};
    }
    return Reviewed{review->findings,
                    review->unchecked,
                    format("{} in {}", listed(review->reviewed), listed(project->files)),
                    moved == nullptr ? write_yaml_document(review->corrected) : "",
                    review->changed.empty() ? "" : changed_services(*review),
                    {{"services", json_list(review->reviewed)}, {"files", json_list(project->files)}}};
  }

  static void print_review(const Reviewed& reviewed) {
    print(render_findings(reviewed.findings, style_for(STDOUT_FILENO)));
    for (const Unchecked& item : reviewed.unchecked)
      print(printable(format("Not checked: {}: {}", item.what, item.why)) + '\n');
    if (!reviewed.shown.empty())
      print(format("{}Corrected:\n{}", reviewed.unchecked.empty() ? "" : "\n", reviewed.shown));
    if (reviewed.findings.empty()) {
      print(format("Nothing is wrong with {} here. `gpuready verify` proves it with a kernel.\n",
                   printable(reviewed.subject)));
    }
  }

  PlanFlags plan_;
  MachineFlags machine_;
  OutputFlags output_;
  Strings files_;
  Strings services_;
  std::string env_file_;
  bool only_corrected_ = false;
  Strings command_;
};

const CommandEntry kReviewCommand{"review",
                                  "Say what is wrong with a Compose file or a docker run command, and correct it.",
                                  make_command<ReviewCommand>};

}  // namespace
}  // namespace gpuready
