#include "report/fact_table.hpp"

#include "base/encoding.hpp"
#include "base/format.hpp"
#include "model/json.hpp"
#include "model/json_codec.hpp"

namespace gpuready {
namespace {

bool is_volatile(const std::string& field) {
  static const Strings kFields = words(
      "time boot_id host_name asleep method measured output sequence last_sequence microseconds count celsius "
      "busy_percent memory_used power_watts speed processes pcie_replays ecc_correctable thermal_slowdown state "
      "process SLURM_JOB_ID changes memory_use host_memory first_microseconds jobs");
  return has(kFields, field);
}

// A row is known by these fields, not by its place, so that one more GPU does not shift all the others.
std::string row_name(const Json& row) {
  static const std::vector<Strings> kIdentities = {{"runtime", "test", "platform", "gpu"},
                                                   {"id"},
                                                   {"card", "kind", "detail"},
                                                   {"card"},
                                                   {"file", "text"},
                                                   {"file"},
                                                   {"manifest"},
                                                   {"path"},
                                                   {"name"},
                                                   {"what"},
                                                   {"sensor"},
                                                   {"root"},
                                                   {"kind"}};
  for (const Strings& identity : kIdentities) {
    Strings values;
    for (const std::string& field : identity) {
      if (row.contains(field) && row[field].is_string()) values.push_back(row[field].get<std::string>());
    }
    if (values.size() == identity.size()) return trim(join(values, " "));
  }
  return "";
}

void add_fact(const std::string& fact, const Json& value, FactTable& table);

void add_members(const std::string& prefix, const Json& object, FactTable& table) {
  for (auto member = object.begin(); member != object.end(); ++member) {
    if (!is_volatile(member.key())) add_fact(prefix + member.key(), *member, table);
  }
}

void add_rows(const std::string& list, const Json& rows, FactTable& table) {
  std::map<std::string, int> namesakes;
  for (const Json& row : rows) {
    const std::string name = row_name(row);
    const int number = ++namesakes[name];
    const std::string fact = number == 1 ? format("{}[{}]", list, name) : format("{}[{} #{}]", list, name, number);
    table.rows.insert(fact);
    add_fact(fact, row, table);
  }
}

void add_fact(const std::string& fact, const Json& value, FactTable& table) {
  if (value.is_object()) {
    add_members(fact + '.', value, table);
  } else if (value.is_array() && !value.empty() && value.front().is_object()) {
    add_rows(fact, value, table);
  } else if (fact.ends_with("].mode") && value.is_number()) {
    table.facts[fact] = format("{:04o}", value.get<uint32_t>());
  } else if (!value.empty()) {
    table.facts[fact] = dump_json(value);
  }
}

FactTable table_of(const Findings& findings, const Json& facts) {
  FactTable table;
  for (const Finding& finding : findings) {
    table.facts.emplace(format("findings[{}]", name_of(finding.id)),
                        format("{}: {}", name_of(finding.severity), finding.summary));
  }
  add_members("", facts, table);
  return table;
}

}  // namespace

FactTable facts_of_snapshot(const Report& report) {
  return table_of(report.findings, parse_json(snapshot_to_json(report.snapshot)).value_or(Json::object()));
}

std::optional<FactTable> facts_of_report(std::string_view json) {
  Json report = parse_json(without_fence(as_utf8(json))).value_or(Json());
  Findings findings;
  if (!report.contains("verdict") || !report.contains("findings") || !decode(report["findings"], findings)) {
    return std::nullopt;
  }
  for (const char* member : {"findings", "health"}) report.erase(member);
  return table_of(findings, report);
}

}  // namespace gpuready
