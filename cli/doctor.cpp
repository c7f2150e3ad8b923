#include "checkup/checkup.hpp"
#include "checkup/experiments.hpp"
#include "checkup/policy.hpp"
#include "cli/progress.hpp"
#include "cli/shared_flags.hpp"
#include "container/named_program.hpp"
#include "knowledge/programs.hpp"

namespace gpuready {
namespace {

class DoctorCommand : public Command {
 public:
  Options options() override {
    Options all{
        {"THING", "", "A program's name or path, a project folder, an environment, a unit, a Flatpak or a container.",
         &thing_},
        {"--pid", "N", "Judge the program of this running process.", &pid_},
        machine_.quick_option(),
        machine_.for_option(),
        machine_.for_service_option(),
        machine_.from_option(),
        machine_.timeout_option(),
        machine_.rocm_path_option()};
    append(all, output_.options());
    append(all, expectations_.options());
    return all;
  }

  int run() override {
    if (const Status valid = output_.validate(); !valid) return refuse(valid.error());
    const auto policy = expectations_.policy();
    if (!policy) return refuse(policy.error());
    auto snapshot = examine();
    if (!snapshot) return refuse(snapshot.error());
    if (const Status valid = validate_policy_gpus(*policy, *snapshot); !valid) return refuse(valid.error());
    if (machine_.quick) forget_work(*snapshot);
    const Report report = judge(std::move(*snapshot), *policy);
    output_.print_report(report);
    return names_program() && report.verdict == Verdict::Unverified ? kExitUnverified : exit_status(report);
  }

 private:
  [[nodiscard]] bool names_program() const { return !thing_.empty() || pid_; }

  static void forget_work(Snapshot& snapshot) {
    snapshot.quick = true;
    snapshot.smoke.clear();
    snapshot.experiments.clear();
    for (ProgramFacts& facts : snapshot.programs) facts.smoke.clear();
  }

  [[nodiscard]] Result<Snapshot> examine() const {
    if (!thing_.empty() && pid_) return Error{"give a program's name or --pid, not both"};
    if (names_program() && !(machine_.from + machine_.for_service + machine_.rocm_path).empty()) {
      return Error{
          "a program has its own account and runtime: it goes with none of --from, --for-service and --rocm-path"};
    }
    auto request = machine_.request();
    if (!request) return request.error();
    if (!machine_.from.empty()) return load_snapshot(machine_.from);
    request->follow_sudo = true;
    request->thing = thing_;
    request->pid = pid_;
    ProgressLine line;
    const Progress progress = [&](const std::string& step) { line.show(step); };
    if (names_program()) return snapshot_of_named_program(*request, progress);
    if (!machine_.for_service.empty()) *request = with_program_of_unit(*request);
    auto snapshot = collect(*request, progress);
    if (snapshot) run_experiments(*snapshot, *request, progress);
    return snapshot;
  }

  // A unit whose program shows no GPU back end is judged as an account, by the machine's own runtimes.
  static ProbeRequest with_program_of_unit(const ProbeRequest& request) {
    ProbeRequest unit = request;
    unit.thing = std::exchange(unit.for_service, "");
    if (!unit.thing.ends_with(".service")) unit.thing += ".service";
    const auto named = request.rocm_path.empty() ? with_named_programs(unit) : Error{};
    if (!named || named->programs.empty()) return request;
    const Program& program = named->programs.front().program;
    return program.framework.empty() && find_known_program(program.name) == nullptr ? request : *named;
  }

  std::string thing_;
  std::optional<int> pid_;
  MachineFlags machine_;
  PolicyFlags expectations_;
  OutputFlags output_;
};

const CommandEntry kDoctorCommand{
    "doctor", "Say whether this machine, or a program that you name, can use the GPU, and if not, why.",
    make_command<DoctorCommand>};

}  // namespace
}  // namespace gpuready
