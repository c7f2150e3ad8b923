#include "container/review_compose.hpp"

#include "base/format.hpp"
#include "container/passed_devices.hpp"
#include "docker/compose_service.hpp"
#include "docker/formats.hpp"
#include "rules/causes.hpp"

namespace gpuready {
namespace {

using ServiceLines = std::vector<std::pair<std::string, RunLine>>;

bool asks_for_a_gpu(const RunFlag& flag) {
  if (const auto paths = paths_of(flag)) return is_gpu_path(paths->source);
  if (flag.name == "device") return contains(flag.value, "/gpu");
  if (flag.name == "group-add") return flag.value == "render";
  return flag.name == "gpus" || (flag.name == "runtime" && (flag.value == "nvidia" || flag.value == "amd"));
}

bool wants_a_gpu(const RunLine& line) {
  return std::ranges::any_of(line.flags, asks_for_a_gpu) || line.variable("HSA_OVERRIDE_GFX_VERSION") ||
         std::ranges::any_of(words("rocm cuda -gpu oneapi"),
                             [&](const std::string& mark) { return contains(line.image, mark); });
}

// A database beside the model server needs no GPU. But a lone service was meant to have one.
Result<ServiceLines> services_to_review(const ComposeProject& project, const Strings& named) {
  ServiceLines all;
  Strings names;
  for (const Document& service : project.root["services"].items) {
    auto line = run_line_of(project, service);
    if (!line) return line.error();
    all.emplace_back(service.key, std::move(*line));
    names.push_back(service.key);
  }
  for (const std::string& name : named) {
    if (!has(names, name)) return Error{format("--service: there is no '{}'; there are {}", name, listed(names, 12))};
  }
  const auto only = [&](const std::function<bool(const std::string&, const RunLine&)>& test) {
    ServiceLines kept = all;
    std::erase_if(kept, [&](const auto& entry) { return !test(entry.first, entry.second); });
    return kept;
  };
  if (!named.empty()) return only([&](const std::string& name, const RunLine&) { return has(named, name); });
  const ServiceLines chosen = only([](const std::string&, const RunLine& line) { return wants_a_gpu(line); });
  return chosen.empty() && all.size() == 1 ? all : chosen;
}

Finding no_service_has_a_gpu(const ComposeProject& project) {
  return {.id = id::kDeviceNotPassed,
          .summary = "No service is given a GPU.",
          .evidence = {format("{} has no GPU among its devices, and requests none", listed(project.files))},
          .fix = {{"Name the service that needs one with --service, and it is corrected. Or add these lines to it.",
                   {"gpuready", "args", "--format", "compose"}}}};
}

}  // namespace

Result<ComposeReview> review_compose(const Snapshot& host, const Engine& engine, const ComposeProject& project,
                                     const Strings& services, const PlanRequest& request, const ImageViewer& view) {
  const auto chosen = services_to_review(project, services);
  if (!chosen) return chosen.error();
  ComposeReview whole{.corrected = project.root};
  if (chosen->empty()) whole.findings.push_back(no_service_has_a_gpu(project));
  Strings said;
  for (const auto& [name, line] : *chosen) {
    auto review = review_launch(host, engine, line, view(line), request);
    if (!review) return review.error();
    whole.reviewed.push_back(name);
    append(whole.unchecked, review->unchecked);
    for (Finding& finding : review->findings) {
      const bool of_all =
          is_host_fault(finding) || finding.id == id::kEngineRemote || finding.id == id::kEngineNeedsCrun;
      if (of_all && has(said, finding.summary)) continue;
      said.push_back(finding.summary);
      if (!of_all) finding.service = name;
      whole.findings.push_back(std::move(finding));
    }
    if (!review->changes()) continue;
    whole.changed.push_back(name);
    Document& service = whole.corrected.at("services").at(name);
    remove_from_service(project, review->removed, service);
    for (const PlanEntry& entry : review->added.entries) add_to_compose_service(entry, service);
  }
  std::ranges::stable_sort(whole.findings, {}, &Finding::severity);
  return whole;
}

}  // namespace gpuready
