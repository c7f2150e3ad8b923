#pragma once

// What the user's own flags give a container of this host's GPUs.

#include "docker/run_line.hpp"
#include "model/finding.hpp"
#include "model/snapshot.hpp"

namespace gpuready {

// A finding, and the flags that a corrected version leaves out for it.
struct FlagFault {
  Finding finding;
  RunFlags flags;
};

struct PassedDevices {
  Strings nodes;  // The host's nodes that the container can use, if their modes allow it.
  Strings named;  // The GPUs that a flag asks for, whether or not that flag works.
  std::vector<uint32_t> cdi_groups;
  RunFlags through_hook;  // The flags that leave the work to NVIDIA's hook.
  std::vector<FlagFault> faults;
};

PassedDevices read_passed_devices(const Snapshot& host, const Engine& engine, const RunLine& line);

// A selector for the GPUs whose own nodes the flags name; empty if they name none.
std::string chosen_gpus(const Snapshot& host, const PassedDevices& passed);

// Whether this is a GPU's node or a folder of them, on any machine.
bool is_gpu_path(std::string_view path);

}  // namespace gpuready
