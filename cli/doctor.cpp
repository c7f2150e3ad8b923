#include "checkup/checkup.hpp"
#include "cli/shared_flags.hpp"

namespace gpuready {
namespace {

class DoctorCommand : public Command {
 public:
  Options options() override {
    Options all{machine_.quick_option(), machine_.for_option(),     machine_.for_service_option(),
                machine_.from_option(),  machine_.timeout_option(), machine_.rocm_path_option()};
    append(all, output_.options());
    append(all, expectations_.options());
    return all;
  }

  int run() override {
    if (const Status valid = output_.validate(); !valid) return refuse(valid.error());
    const auto policy = expectations_.policy();
    if (!policy) return refuse(policy.error());
    auto snapshot = machine_.snapshot([](ProbeRequest& request) { request.follow_sudo = true; });
    if (!snapshot) return refuse(snapshot.error());
    if (const Status valid = validate_ignored_gpus(*policy, *snapshot); !valid) return refuse(valid.error());
    if (machine_.quick) {
      snapshot->quick = true;
      snapshot->smoke.clear();
    }
    const Report report = judge(std::move(*snapshot), *policy);
    output_.print_report(report);
    return exit_status(report);
  }

 private:
  MachineFlags machine_;
  PolicyFlags expectations_;
  OutputFlags output_;
};

const CommandEntry kDoctorCommand{"doctor", "Say whether you can compute on this machine's GPUs, and if not, why.",
                                  make_command<DoctorCommand>};

}  // namespace
}  // namespace gpuready
