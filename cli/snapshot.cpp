#include "container/snapshot.hpp"
#include "cli/plan_flags.hpp"
#include "cli/shared_flags.hpp"
#include "model/json.hpp"
#include "report/redaction.hpp"

namespace gpuready {
namespace {

class SnapshotCommand : public Command {
 public:
  Options options() override {
    return {
        machine_.quick_option(),
        machine_.for_option(),
        machine_.for_service_option(),
        machine_.timeout_option(),
        machine_.rocm_path_option(),
        plan_.engine_option(),
        {"--container", "NAME", "Take the facts in this running container, as its workload sees them.", &container_},
        {"--as-given", "", "Add no GPU flags to RUN_ARGS.", &as_given_},
        {"--", "RUN_ARGS...", "Take the facts in a container that is started with these arguments.", &run_arguments_}};
  }

  int run() override {
    auto snapshot = take();
    if (!snapshot) return refuse(snapshot.error());
    print(snapshot_to_json(redacted(std::move(*snapshot))) + '\n');
    return kExitOk;
  }

 private:
  [[nodiscard]] Result<Snapshot> take() const {
    if (container_.empty() && run_arguments_.empty()) {
      return machine_.snapshot([](ProbeRequest& request) { request.follow_sudo = true; });
    }
    if (!container_.empty() && !run_arguments_.empty()) return Error{"give --container or -- RUN_ARGS, not both"};
    if (!(machine_.for_user + machine_.for_service + machine_.rocm_path).empty()) {
      return Error{"a container has its own user and runtime: leave out --for, --for-service and --rocm-path"};
    }
    const auto probe = machine_.request();
    if (!probe) return probe.error();
    if (!container_.empty()) return snapshot_of_container({container_, *probe, plan_.engine});
    return snapshot_of_image({run_arguments_, *probe, plan_.request(), as_given_});
  }

  MachineFlags machine_;
  PlanFlags plan_;
  std::string container_;
  bool as_given_ = false;
  Strings run_arguments_;
};

const CommandEntry kSnapshotCommand{"snapshot", "Print the facts as redacted JSON, to diagnose elsewhere or compare.",
                                    make_command<SnapshotCommand>};

}  // namespace
}  // namespace gpuready
