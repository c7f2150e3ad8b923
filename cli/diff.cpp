#include "base/format.hpp"
#include "checkup/checkup.hpp"
#include "cli/shared_flags.hpp"
#include "report/difference.hpp"

namespace gpuready {
namespace {

class DiffCommand : public Command {
 public:
  Options options() override {
    return {{.name = "A", .help = "A snapshot; - reads standard input.", .target = &first_, .required = true},
            {.name = "B", .help = "Another.", .target = &second_, .required = true}};
  }

  int run() override {
    auto first = load_snapshot(first_);
    if (!first) return refuse(first.error());
    auto second = load_snapshot(second_);
    if (!second) return refuse(second.error());
    const std::vector<Difference> found = differences(judge(std::move(*first)), judge(std::move(*second)));
    if (found.empty()) return kExitOk;
    std::string text = format("- {}\n+ {}\n\n", printable(first_), printable(second_));
    for (const Difference& difference : found) {
      text += printable(difference.fact) + '\n';
      if (difference.first) text += format("  - {}\n", printable(*difference.first));
      if (difference.second) text += format("  + {}\n", printable(*difference.second));
    }
    print(text);
    return kExitFault;
  }

 private:
  std::string first_;
  std::string second_;
};

const CommandEntry kDiffCommand{"diff", "Show what differs between two snapshots, volatile values aside.",
                                make_command<DiffCommand>};

}  // namespace
}  // namespace gpuready
