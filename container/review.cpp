#include "container/review.hpp"

#include "base/files.hpp"
#include "checkup/checkup.hpp"
#include "checkup/folding.hpp"
#include "container/reviewer.hpp"
#include "docker/flags.hpp"
#include "probe/variables.hpp"
#include "rules/causes.hpp"
#include "rules/container/engines.hpp"

namespace gpuready {
namespace {

Snapshot view_from_inside(const Reviewer& reviewer) {
  const Snapshot& host = reviewer.host;
  Snapshot inside{.system = host.system, .gpus = host.gpus, .kfd = host.kfd, .nodes = host.nodes};
  inside.system.container = reviewer.engine.kind == EngineKind::Docker ? ContainerKind::Docker : ContainerKind::Podman;
  for (Node& node : inside.nodes) {
    node.present = node.is_device = has(reviewer.passed.nodes, node.path);
    node.open = node.map = node.kernel_numbers = "";
    node.method = kByFlags;
  }
  return inside;
}

// A later setting wins: the image's, then files, then flags. A bare name takes the caller's value.
StringMap container_variables(const Reviewer& reviewer) {
  Strings settings = reviewer.image.settings.environment;
  for (const std::string& file : reviewer.line.values("env-file"))
    append(settings, lines(read_regular_file(file).value_or("")));
  append(settings, reviewer.line.values("env"));
  StringMap variables;
  for (const std::string& setting : settings) {
    const size_t equals = setting.find('=');
    const std::string name = trim(setting.substr(0, equals));
    const auto value = equals == std::string::npos ? reviewer.host.subject.variable(name) : setting.substr(equals + 1);
    if (value) variables[name] = *value;
  }
  return gpu_variables(std::move(variables));
}

// The doctor's fixes are for a shell inside the container. Here they become changes to its flags.
FlagFault as_flag_changes(const Reviewer& reviewer, Finding finding, std::vector<PlanEntry>& variables) {
  RunFlags flags;
  for (Fix& fix : finding.fix) {
    if (!fix.variable) continue;
    const std::string name = fix.variable->name;
    const std::optional<std::string> value = fix.variable->value;
    append(flags, reviewer.flags_where(
                      "env", [&](const std::string& given) { return given.substr(0, given.find('=')) == name; }));
    const std::string setting = format("{}={}", name, value.value_or(""));
    if (value) variables.push_back({Need::Variable, setting, "", finding.summary});
    fix = {value ? format("Give the container the variable {}.", setting)
                 : format("Take {} out of the container's variables, or the image's.", name)};
  }
  for (const RunFlag& flag : flags) finding.evidence.push_back(flag.where());
  return {std::move(finding), flags};
}

// The doctor's own rules judge the container that the flags would make.
void review_nodes(Reviewer& reviewer) {
  static constexpr FindingId kOfTheFlags[] = {id::kDeviceNotPassed, id::kContainerGroupMissing,
                                              id::kContainerGidUnmapped, id::kDeviceRootOnly};
  // What a broken flag was meant to give is not missing a second time.
  const bool broken_flag = std::ranges::any_of(
      reviewer.passed.faults, [](const FlagFault& fault) { return fault.finding.id != id::kDeviceNumberStale; });
  const bool only_video = reviewer.request.profiles == std::vector{Profile::Video};
  std::erase_if(reviewer.inside.nodes,
                [&](const Node& node) { return only_video && node.kind == NodeKind::Kfd && !node.present; });
  for (Finding& finding : apply_rules(reviewer.inside)) {
    const bool follows = broken_flag && finding.id == id::kDeviceNotPassed;
    if (finding.severity == Severity::Info || follows || !has(kOfTheFlags, finding.id)) continue;

    reviewer.faults.push_back({std::move(finding)});
  }
}

// Masks and overrides are judged for the GPUs that the container is meant to have. Returns the variables to set.
std::vector<PlanEntry> review_variables(Reviewer& reviewer) {
  Snapshot meant = reviewer.inside;
  meant.subject.environment = container_variables(reviewer);
  Strings gpus;
  for (const Gpu& gpu : reviewer.plan.gpus) gpus.push_back(gpu.id);
  for (Node& node : meant.nodes) {
    node.present = node.is_device = std::ranges::find_first_of(node.gpus, gpus) != node.gpus.end();
    node.open = "ok";
  }
  std::vector<PlanEntry> variables;
  for (Finding& finding : apply_rules(meant)) {
    if (finding.severity == Severity::Info || traits_of(finding.id).area != Area::Environment) continue;
    reviewer.faults.push_back(as_flag_changes(reviewer, std::move(finding), variables));
  }
  return variables;
}

// Flags that do no harm alone, but stand in the way of the needed flags.
RunFlags flags_in_the_way(const Reviewer& reviewer) {
  const LaunchPlan& plan = reviewer.plan;
  const bool keeps = !plan.values(Need::KeepGroups).empty();
  RunFlags flags = reviewer.flags_where("group-add", [&](const std::string& group) {
    if (group == "keep-groups") return !plan.values(Need::Group).empty();
    return keeps && std::ranges::any_of(reviewer.host.nodes, [&](const Node& node) {
             return group == node.group || group == std::to_string(node.gid);
           });
  });
  append(flags,
         reviewer.flags_where("runtime", [&](const std::string& name) { return keeps && base_name(name) != "crun"; }));
  return flags;
}

void name_planned_flags(Review& review) {
  constexpr size_t kFlagsInAFix = 6;
  const LaunchPlan& added = review.added;
  const std::string flags = shell_join(typed_words(flags_of(added)));
  for (Finding& finding : review.findings) {
    const auto generic = std::ranges::find(finding.fix, true, &Fix::prints_planned_flags);
    if (generic == finding.fix.end()) continue;
    if (generic != finding.fix.begin()) {
      finding.fix.erase(generic);
    } else if (review.changes() && added.entries.size() <= kFlagsInAFix) {
      *generic = {added.entries.empty() ? "Leave it out." : format("Use instead: {}", flags)};
    }
  }
}

Review conclude_review(const Reviewer& reviewer, const std::vector<PlanEntry>& variables) {
  Review review{.added = {.engine = reviewer.engine}};
  for (const FlagFault& fault : reviewer.faults) review.findings.push_back(fault.finding);
  review.findings = fold(std::move(review.findings));
  if (review.findings.empty()) return review;
  for (const FlagFault& fault : reviewer.faults) append(review.removed, fault.flags);
  append(review.removed, flags_in_the_way(reviewer));
  LaunchPlan wanted = reviewer.plan;
  append(wanted.entries, variables);
  // A plan with an obstacle would not work either.
  if (wanted.obstacles.empty()) review.added = beside_own_flags(wanted, review.corrected(reviewer.line));
  if (!wanted.obstacles.empty()) review.removed.clear();
  name_planned_flags(review);
  return review;
}

}  // namespace

RunFlags Reviewer::flags_where(std::string_view name, const std::function<bool(const std::string&)>& test) const {
  RunFlags found = line.flags;
  std::erase_if(found, [&](const RunFlag& flag) { return flag.name != name || !test(flag.value); });
  return found;
}

RunLine Review::corrected(RunLine line) const {
  std::erase_if(line.flags, [&](const RunFlag& flag) { return has(removed, flag); });
  return with_plan(std::move(line), added);
}

Result<Review> review_launch(const Snapshot& host, const Engine& engine, const RunLine& line, const ImageView& image,
                             const PlanRequest& request) {
  if (const auto remote = engine_remote(host, engine)) return Review{.findings = {*remote}};
  Reviewer reviewer{host, engine, line, image, request, read_passed_devices(host, engine, line)};
  PlanRequest for_these = request;
  if (request.gpus.empty()) for_these.gpus = chosen_gpus(host, reviewer.passed);
  auto plan = plan_launch(host, for_these, engine);
  if (!plan) return plan.error();
  // What is wrong with the host comes before anything in the flags.
  Findings of_the_host = plan->obstacles;
  std::erase_if(of_the_host, [&](const Finding& obstacle) { return !is_host_fault(obstacle); });
  if (!of_the_host.empty()) return Review{.findings = fold(of_the_host)};
  reviewer.plan = std::move(*plan);
  reviewer.faults = reviewer.passed.faults;
  reviewer.inside = view_from_inside(reviewer);
  review_access(reviewer);
  review_nodes(reviewer);
  review_options(reviewer);
  Review review = conclude_review(reviewer, review_variables(reviewer));
  if (!image.unknown.empty()) {
    review.unchecked.push_back({trim("the user and groups of the image " + line.image), Reason::Absent, image.unknown});
  }
  return review;
}

Engine engine_of_command(const Snapshot& host, const EngineCommand& command) {
  Engine engine =
      choose_engine(host, {.engine = name_of(command.engine), .rootful = command.as_root}).value_or(Engine{});
  // With no docker on the PATH, the word is likely a shell's alias for Podman.
  if (engine.program.empty() && command.engine == EngineKind::Docker) {
    engine = choose_engine(host, {.rootful = command.as_root}).value_or(engine);
  }
  for (const RunFlag& flag : command.engine_flags) {
    if (flag.name == "runtime") engine.oci_runtime = base_name(flag.value);
    if (!has(words("host url connection context"), flag.name)) continue;
    engine.endpoint.text = flag.value;
    engine.endpoint_source = "--" + flag.name;
    const bool elsewhere =
        flag.value.starts_with("ssh://") || flag.name == "connection" ||
        (flag.value.starts_with("tcp://") && !contains(flag.value, "//127.") && !contains(flag.value, "//localhost"));
    engine.place = elsewhere                            ? EnginePlace::Remote
                   : flag.value.starts_with("desktop-") ? EnginePlace::Desktop
                                                        : EnginePlace::Local;
  }
  return engine;
}

}  // namespace gpuready
