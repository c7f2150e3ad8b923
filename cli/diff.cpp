#include "base/format.hpp"
#include "checkup/checkup.hpp"
#include "cli/shared_flags.hpp"
#include "model/json.hpp"
#include "report/difference.hpp"

namespace gpuready {
namespace {

struct LoadedMachines {
  std::vector<FactTable> tables;
  bool mixed = false;  // Snapshots have pseudonyms where reports have serial numbers.
};

// A report holds less than a snapshot, so where there is one, all are compared as reports.
Result<LoadedMachines> load_fact_tables(const Strings& paths) {
  std::vector<FactTable> whole;
  std::vector<FactTable> as_reports;
  for (const std::string& path : paths) {
    const auto text = read_snapshot_text(path);
    if (!text) return text.error();
    auto snapshot = snapshot_from_json(*text);
    std::optional<FactTable> table;
    if (snapshot) {
      const Report report = judge(std::move(*snapshot));
      whole.push_back(facts_of_snapshot(report));
      table = facts_of_report(report_to_json(report));
    } else {
      table = facts_of_report(*text);
    }
    if (!table) return Error{format("{}: {}", path, snapshot.error().message)};
    as_reports.push_back(std::move(*table));
  }
  if (whole.size() == paths.size()) return LoadedMachines{std::move(whole)};
  return LoadedMachines{std::move(as_reports), !whole.empty()};
}

class DiffCommand : public Command {
 public:
  Options options() override {
    return {{.name = "FILE",
             .help = "Two or more snapshots, or reports of `doctor --json` or /v1/report; - reads standard input.",
             .target = &paths_,
             .required = true}};
  }

  int run() override {
    if (paths_.size() < 2) return refuse({"diff takes two or more snapshots or reports; see `gpuready diff --help`"});
    const auto machines = load_fact_tables(paths_);
    if (!machines) return refuse(machines.error());
    const std::vector<Difference> found = differences(machines->tables, machines->mixed || paths_.size() > 2);
    if (found.empty()) return kExitOk;
    print(render_differences(found, paths_));
    return kExitFault;
  }

 private:
  Strings paths_;
};

const CommandEntry kDiffCommand{"diff", "Show how two machines differ, or which of many differ from most.",
                                make_command<DiffCommand>};

}  // namespace
}  // namespace gpuready
