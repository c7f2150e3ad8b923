#include "report/difference.hpp"

#include "base/format.hpp"

namespace gpuready {
namespace {

bool is_finding(const std::string& fact) { return fact.starts_with("findings["); }

bool is_each_machines_own(const std::string& fact) {
  return fact.ends_with("uuid") || fact.ends_with(".hive_id") || fact.starts_with("kernel_log.events") ||
         fact.ends_with(".ecc_sources") || fact.ends_with(".pid");
}

// The innermost row that holds the fact, or "". A row's name may have any signs.
std::string row_around(const std::string& fact, const std::set<std::string>& rows) {
  for (size_t end = fact.rfind("]."); end != std::string::npos && end > 0; end = fact.rfind("].", end - 1)) {
    if (std::string row = fact.substr(0, end + 1); rows.contains(row)) return row;
  }
  return "";
}

Difference poll(const std::string& fact, const std::string& row, const std::vector<FactTable>& machines) {
  // A summary may quote a temperature or a count, so only a finding's severity is compared.
  const auto compared = [&](const std::optional<std::string>& value) {
    return value && is_finding(fact) ? value->substr(0, 1) : value;
  };
  Difference difference{fact};
  for (size_t index = 0; index < machines.size(); ++index) {
    const FactTable& machine = machines[index];
    if (!row.empty() && !machine.rows.contains(row)) continue;
    std::optional<std::string> value;
    if (machine.rows.contains(fact)) value = "present";
    if (const auto found = machine.facts.find(fact); found != machine.facts.end()) value = found->second;
    auto camp = std::ranges::find_if(
        difference.camps, [&](const Difference::Camp& one) { return compared(one.value) == compared(value); });
    if (camp == difference.camps.end()) camp = difference.camps.insert(camp, {value});
    camp->machines.push_back(index);
  }
  std::ranges::stable_sort(difference.camps, std::greater{}, [](const auto& camp) { return camp.machines.size(); });
  return difference;
}

std::string render_pair(const std::vector<Difference>& found, const Strings& names) {
  std::string text = format("- {}\n+ {}\n\n", printable(names[0]), printable(names[1]));
  for (const Difference& difference : found) {
    text += printable(difference.fact) + '\n';
    for (const Difference::Camp& camp : difference.camps) {
      if (camp.value) text += format("  {} {}\n", camp.machines.front() == 0 ? '-' : '+', printable(*camp.value));
    }
  }
  return text;
}

std::string names_of(const std::vector<size_t>& machines, const Strings& names, size_t most) {
  Strings chosen;
  for (const size_t machine : machines) chosen.push_back(names[machine]);
  return printable(listed(chosen, most));
}

std::string shown_value(const Difference::Camp& camp) { return printable(camp.value.value_or("none")); }

bool has_majority(const Difference& difference) {
  size_t voters = 0;
  for (const Difference::Camp& camp : difference.camps) voters += camp.machines.size();
  return difference.camps.front().machines.size() * 2 > voters;
}

std::string render_fleet(const std::vector<Difference>& found, const Strings& names) {
  std::map<std::vector<size_t>, std::string> by_machines;
  std::set<size_t> odd;
  std::string undecided;
  for (const Difference& difference : found) {
    if (!has_majority(difference)) {
      undecided += format("  {}\n", printable(difference.fact));
      for (const Difference::Camp& camp : difference.camps) {
        undecided += format("    {}  on {}\n", shown_value(camp), names_of(camp.machines, names, 4));
      }
      continue;
    }
    const Difference::Camp& most = difference.camps.front();
    for (auto camp = difference.camps.begin() + 1; camp != difference.camps.end(); ++camp) {
      odd.insert(camp->machines.begin(), camp->machines.end());
      by_machines[camp->machines] += format("  {}\n    here: {}\n    most: {}\n", printable(difference.fact),
                                            shown_value(*camp), shown_value(most));
    }
  }
  std::string text = odd.empty() ? format("The {} machines differ, with no majority.\n", names.size())
                                 : format("{} of {} machines {} from most.\n", odd.size(), names.size(),
                                          odd.size() == 1 ? "differs" : "differ");
  for (const auto& [machines, facts] : by_machines) {
    text += format("\n{}\n{}", names_of(machines, names, names.size()), facts);
  }
  return undecided.empty() ? text : format("{}\nNo value has a majority\n{}", text, undecided);
}

}  // namespace

std::vector<Difference> differences(const std::vector<FactTable>& machines, bool without_serials) {
  std::set<std::string> rows;
  std::set<std::string> facts;
  for (const FactTable& machine : machines) {
    rows.insert(machine.rows.begin(), machine.rows.end());
    for (const auto& fact : machine.facts) facts.insert(fact.first);
  }
  facts.insert(rows.begin(), rows.end());
  std::vector<Difference> found;
  for (const std::string& fact : facts) {
    if (without_serials && is_each_machines_own(fact)) continue;
    Difference difference = poll(fact, row_around(fact, rows), machines);
    if (difference.camps.size() > 1) found.push_back(std::move(difference));
  }
  std::ranges::stable_partition(found, is_finding, &Difference::fact);
  return found;
}

std::string render_differences(const std::vector<Difference>& found, const Strings& names) {
  return names.size() == 2 ? render_pair(found, names) : render_fleet(found, names);
}

}  // namespace gpuready
