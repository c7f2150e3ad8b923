#include "checkup/policy.hpp"

#include "queries/selector.hpp"
#include "rules/topic.hpp"

namespace gpuready {
namespace {

// Takes out and returns the findings that the entry names, or the part of each that is on its GPUs.
Findings take_chosen(Findings& findings, const Snapshot& snapshot, const std::string& entry) {
  const FindingChoice choice = parse_finding_choice(entry);
  // Item by item, since one may name a card that is gone. Such a card stands for itself in findings.
  Strings chosen;
  for (const std::string& item : split(choice.selector.value_or(""), ',')) {
    const auto gpus = select_gpus(snapshot.gpus, item);
    append(chosen, gpus ? ids_of(*gpus) : Strings{lower(trim(item))});
  }
  Findings taken;
  for (Finding& finding : std::exchange(findings, {})) {
    const bool named = name_of(finding.id) == choice.id;
    if (!named || !choice.selector) {
      (named ? taken : findings).push_back(std::move(finding));
      continue;
    }
    Finding part = finding;
    std::erase_if(part.gpus, [&](const std::string& id) { return !has(chosen, id); });
    std::erase_if(finding.gpus, [&](const std::string& id) { return has(chosen, id); });
    if (part.gpus.empty() || !finding.gpus.empty()) findings.push_back(std::move(finding));
    if (!part.gpus.empty()) taken.push_back(std::move(part));
  }
  return taken;
}

template <class Check>
Status validate_each_choice(const Policy& policy, Check check) {
  for (const auto& [flag, entries] : {std::pair{"--ignore", &policy.ignore}, {"--fail-on", &policy.fail_on}}) {
    for (const std::string& entry : *entries) {
      const auto valid = check(parse_finding_choice(entry));
      if (!valid) return Error{format("{}: {}", flag, valid.error().message)};
    }
  }
  return Done{};
}

}  // namespace

Status validate_finding_id(const std::string& id) {
  if (find_page(FindingId(id)) != nullptr) return Done{};
  return Error{format("'{}' is not a finding id; `gpuready explain --list` gives them", id)};
}

void drop_ignored(Findings& findings, const Snapshot& snapshot, const Policy& policy) {
  for (const std::string& entry : policy.ignore) take_chosen(findings, snapshot, entry);
}

void raise_demanded(Findings& findings, const Snapshot& snapshot, const Policy& policy) {
  for (const std::string& entry : policy.fail_on) {
    for (Finding& finding : take_chosen(findings, snapshot, entry)) {
      if (finding.severity != Severity::Info && !stops_compute(finding, policy)) {
        finding.severity = Severity::Error;
        finding.demanded = true;
        finding.lasts = Lasts::WhileSeen;
        finding.evidence.push_back("--fail-on " + entry);
      }
      findings.push_back(std::move(finding));
    }
  }
}

Status validate_policy_ids(const Policy& policy) {
  return validate_each_choice(policy, [](const FindingChoice& choice) { return validate_finding_id(choice.id); });
}

Status validate_policy_gpus(const Policy& policy, const Snapshot& snapshot) {
  return validate_each_choice(
      policy, [&](const FindingChoice& choice) { return select_gpus(snapshot.gpus, choice.selector.value_or("all")); });
}

}  // namespace gpuready
