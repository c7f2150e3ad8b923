#include "watch/watch.hpp"

#include "cli/shared_flags.hpp"
#include "probe/probe.hpp"

namespace gpuready {
namespace {

// A GPU that hangs the program may hang this too, so it is read in the probe's process, briefly.
std::vector<GpuMemory> read_gpu_memory() {
  const auto machine = probe_machine({.all_health = true, .timeout_ms = 3000, .sections = {"health", "nvml"}});
  std::vector<GpuMemory> cards;
  for (const Gpu* gpu : machine ? machine->bound_gpus() : std::vector<const Gpu*>{}) {
    const CardHealth* health = machine->health.card(gpu->card());
    // An integrated GPU's own memory is a small reserve, and is often full.
    if (health == nullptr || !health->memory_used || !health->memory_total || gpu->integrated) continue;
    if (gpu->partition.value_or(0) == 0) cards.push_back({gpu->card(), *health->memory_used, *health->memory_total});
  }
  return cards;
}

class WatchCommand : public Command {
 public:
  Options options() override {
    return {{"--timeout", "S", "Seconds after which a GPU call counts as stuck. The default is 30.", &limit_.timeout},
            {"--kill", "", "End the command, and all that it started, once a call is stuck.", &request_.kill},
            {"--", "COMMAND...", "The program to run, with its arguments.", &request_.command, {}, true}};
  }

  int run() override {
    const auto limit = limit_.request();
    if (!limit) return refuse(limit.error());
    if (limit_.timeout) request_.timeout = limit->timeout();
    const Result<int> status = watch_command(request_);
    return status ? *status : refuse(status.error());
  }

  // A second thread would take signals that are meant for the command.
  [[nodiscard]] bool keeps_own_deadlines() const override { return true; }

 private:
  MachineFlags limit_;
  WatchRequest request_{.read_gpu_memory = read_gpu_memory};
};

const CommandEntry kWatchCommand{"watch", "Run a program, and say which GPU call failed or is stuck.",
                                 make_command<WatchCommand>};

}  // namespace
}  // namespace gpuready
