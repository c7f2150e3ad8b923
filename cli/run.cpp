#include <unistd.h>

#include <cerrno>

#include "base/environment.hpp"
#include "base/trust.hpp"
#include "cli/plan_flags.hpp"
#include "cli/shared_flags.hpp"
#include "docker/flags.hpp"
#include "rules/container/engines.hpp"

namespace gpuready {
namespace {

// The engine takes this process's place, so streams, the terminal, signals and the status need no passing on.
Error become_program(Strings command) {
  Strings environment = environment_entries(guarded_environment(current_environment()));
  ::execve(command[0].c_str(), c_strings(command).data(), c_strings(environment).data());
  return system_error(command[0], errno);
}

class RunCommand : public Command {
 public:
  Options options() override {
    Options all = plan_.options();
    append(all, {machine_.timeout_option(),
                 {"--", "RUN_ARGS...", "What you would give to `docker run`.", &arguments_, {}, true}});
    return all;
  }

  int run() override {
    const auto host = machine_.snapshot([](ProbeRequest& probe) { probe = plan_probe(probe); });
    if (!host) return refuse(host.error());
    // Arguments that make no sense here are the engine's to judge.
    auto plan = plan_beside(*host, plan_.request(), parse_run_line(arguments_).value_or({}));
    if (!plan) return refuse(plan.error());
    if (plan->engine.program.empty()) plan->obstacles = {engine_missing(*host, plan_.engine)};
    explain_plan(*plan);
    if (!plan->obstacles.empty()) return kExitFault;
    Strings command{plan->engine.program, "run"};
    append(command, typed_words(flags_of(*plan)));
    append(command, arguments_);
    return refuse(become_program(command));
  }

 private:
  PlanFlags plan_;
  MachineFlags machine_;
  Strings arguments_;
};

const CommandEntry kRunCommand{"run", "Start a container with the flags that its GPUs need.", make_command<RunCommand>};

}  // namespace
}  // namespace gpuready
