#include "model/json.hpp"

#include "base/encoding.hpp"
#include "base/format.hpp"
#include "model/json_codec.hpp"

namespace gpuready {
namespace {

constexpr int kReportSchema = 1;
constexpr size_t kSnapshotRowLimit = 4096;

struct MemberWriter {
  const Strings& wanted;
  codec::FieldWriter writer;

  template <class... Fields>
  void operator()(std::string_view names, const Fields&... fields) {
    (put(codec::next_name(names), fields), ...);
  }

  template <class T>
  void put(const std::string& name, const T& field) {
    if (name == "unchecked" || has(wanted, name)) writer.put(name, field);
  }
};

Json public_system(const Snapshot& snapshot) {
  Json system = encode(snapshot.system);
  system.erase("host_name");
  system.erase("boot_id");
  system["os"] = snapshot.system.os_name;
  system["drivers"] = encode(snapshot.drivers.loaded);
  return system;
}

Json public_gpus(const Snapshot& snapshot) {
  Json rows = Json::array();
  for (const Gpu& gpu : snapshot.gpus) {
    Json row = encode(gpu);
    row["partition"] = encode(gpu.partition);
    row["withheld"] = snapshot.withheld(gpu);
    rows.push_back(std::move(row));
  }
  return rows;
}

Json public_cards(const Snapshot& snapshot) {
  Json rows = Json::array();
  Strings done;
  for (const Gpu& gpu : snapshot.gpus) {
    const CardHealth* card = snapshot.health.card(gpu.card());
    if (card == nullptr || has(done, card->card)) continue;
    done.push_back(card->card);
    Json row = {{"card", card->card}};
    row.update(encode(card->settings));
    if (card->power_limit_watts) row["power_limit_watts"] = *card->power_limit_watts;
    if (card->link) row["pcie_lanes"] = card->link->width;
    if (card->fabric_links) row["fabric_links"] = *card->fabric_links;
    rows.push_back(std::move(row));
  }
  return rows;
}

Json public_nodes(const Snapshot& snapshot) {
  Json rows = Json::array();
  for (const Node& node : snapshot.nodes) {
    Json row = encode(node);
    row["mode"] = format("{:04o}", node.mode);
    rows.push_back(std::move(row));
  }
  return rows;
}

Json public_smoke(const Snapshot& snapshot) {
  std::vector<SmokeResult> rows = snapshot.smoke;
  for (const ProgramFacts& facts : snapshot.programs) {
    for (const SmokeResult& row : facts.smoke) rows.emplace_back(row).program = facts.program.name;
  }
  return encode(rows);
}

}  // namespace

std::string_view without_fence(std::string_view text) {
  const size_t opening = text.find_first_not_of(" \r\n");
  if (opening == std::string_view::npos || !text.substr(opening).starts_with("```")) return text;
  text.remove_prefix(std::min(text.find('\n', opening), text.size()));
  return text.substr(0, text.rfind("\n```"));
}

std::string snapshot_to_json(Snapshot snapshot) {
  snapshot.subject.other_variables.reset();
  for (ProgramFacts& facts : snapshot.programs) {
    facts.subject.other_variables.reset();
    facts.program.command.clear();
  }
  return dump_json(encode(snapshot), 2);
}

Result<Snapshot> snapshot_from_json(std::string_view text) {
  const auto json = parse_json(without_fence(as_utf8(text)));
  if (!json) return json.error();
  if (!json->contains("snapshot_format")) {
    return Error{format("{}; make one with `gpuready snapshot`",
                        json->contains("verdict") ? "this is a report, not a snapshot" : "not a gpuready snapshot")};
  }
  if (const Json& stored = json->at("snapshot_format"); stored.is_number() && stored > kSnapshotFormat) {
    return Error{format("snapshot format {} is newer than this gpuready reads ({}); upgrade gpuready",
                        dump_json(stored), kSnapshotFormat)};
  }
  for (const auto& [name, member] : json->items()) {
    // Rules compare rows with each other.
    if (member.is_array() && member.size() > kSnapshotRowLimit) {
      return Error{format("{} has more rows than the limit of {}", name, kSnapshotRowLimit)};
    }
  }
  Snapshot snapshot;
  Strings unknown_names;
  if (const Status read = decode(*json, snapshot, &unknown_names); !read) return read.error();
  if (!unknown_names.empty()) {
    std::ranges::sort(unknown_names);
    unknown_names.erase(std::unique(unknown_names.begin(), unknown_names.end()), unknown_names.end());
    for (std::string& name : unknown_names) name = json_quote(name.substr(0, FindingId::kLongest));
    snapshot.unchecked.push_back(
        {"snapshot values", Reason::Malformed,
         format("this gpuready does not know the snapshot's {}; a later one may", listed(unknown_names))});
  }
  return snapshot;
}

std::string members_to_json(const Snapshot& snapshot, const Strings& members) {
  MemberWriter selection{members};
  snapshot.visit_fields(selection);
  return dump_json(selection.writer.object);
}

Status merge_members(std::string_view line, Snapshot& snapshot) {
  const auto json = parse_json(line);
  if (!json) return json.error();
  const std::vector<Unchecked> earlier = std::exchange(snapshot.unchecked, {});
  Status status = decode(*json, snapshot);
  snapshot.unchecked.insert(snapshot.unchecked.begin(), earlier.begin(), earlier.end());
  return status;
}

std::string request_to_json(const ProbeRequest& request) { return dump_json(encode(request)); }
Result<ProbeRequest> request_from_json(std::string_view text) { return decode_text<ProbeRequest>(text); }

std::string report_to_json(const Report& report, const StringMap& extra) {
  const Snapshot& snapshot = report.snapshot;
  Json json = Json::object();
  json["schema"] = kReportSchema;
  json["version"] = snapshot.version;
  json["time"] = snapshot.time;
  json["verdict"] = name_of(report.verdict);
  json["findings"] = encode(report.findings);
  json["system"] = public_system(snapshot);
  json["gpus"] = public_gpus(snapshot);
  json["cards"] = public_cards(snapshot);
  json["nodes"] = public_nodes(snapshot);
  json["runtimes"] = encode(snapshot.runtimes);
  json["icds"] = encode(snapshot.icds);
  json["vulkan_drivers"] = encode(snapshot.vulkan_drivers);
  json["smoke"] = public_smoke(snapshot);
  json["apis"] = Json::object();
  for (const ApiVerdict& row : report.apis) json["apis"][name_of(row.api)] = name_of(row.verdict);
  json["programs"] = encode(report.programs);
  json["unchecked"] = encode(snapshot.unchecked);
  for (const auto& [name, text] : extra) json[name] = parse_json(text).value_or(Json());
  return dump_json(json, 2);
}

std::string json_quote(std::string_view text) { return dump_json(Json(text)); }

}  // namespace gpuready
