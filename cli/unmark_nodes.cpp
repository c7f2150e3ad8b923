#include "base/format.hpp"
#include "cli/command.hpp"
#include "daemon/kubernetes/unmark.hpp"
#include "daemon/settings.hpp"

namespace gpuready {
namespace {

class UnmarkNodes : public Command {
 public:
  Options options() override {
    return {{.name = "FLEET", .help = "As `serve --fleet` had it.", .target = &fleets_, .required = true}};
  }

  int run() override {
    for (const std::string& fleet : fleets_) {
      if (const Status valid = validate_fleet(fleet); !valid) return refuse(valid.error());
    }
    const auto api = KubernetesApi::find();
    if (!api) return refuse(api.error());
    for (const std::string& fleet : fleets_) {
      const auto count = unmark_fleet(*api, fleet);
      if (!count) return refuse(count.error());
      print(format("Unmarked {} of {}.\n", counted(*count, "node"), fleet));
    }
    return kExitOk;
  }

 private:
  Strings fleets_;
};

const CommandEntry kUnmarkNodes("unmark-nodes", "In a pod: take away what the service has left on Kubernetes nodes.",
                                make_command<UnmarkNodes>);

}  // namespace
}  // namespace gpuready
