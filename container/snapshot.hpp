#pragma once

// The facts as a container sees them. The static helper collects them there, so nothing is installed in the image.

#include "checkup/collect.hpp"
#include "container/launch_plan.hpp"

namespace gpuready {

struct ImageRequest {
  Strings run_arguments;  // What would follow `docker run`; an image's name alone will do.
  ProbeRequest probe;
  PlanRequest plan;
  bool as_given = false;  // Add no GPU flags.
  bool inspect = false;   // Also read the GPU code of the image's frameworks.
};

// The error says why no container could be started.
Result<Snapshot> snapshot_of_image(const ImageRequest& request, const Progress& progress = {});
// A snapshot with exactly these flags, less any that would disturb a copy that already runs.
Result<Snapshot> snapshot_of_launch(const Snapshot& host, const Engine& engine, const RunLine& line,
                                    const ImageRequest& request, const Progress& progress);

// In the sidecar that listens on this socket, with the nodes of these GPUs.
Result<Snapshot> snapshot_of_sidecar(const Snapshot& host, const std::string& socket_path, const Strings& gpus,
                                     const ProbeRequest& request);

// What the static helper reads on its standard input. It takes the list of GPUs from the host.
std::string request_for_helper(const Snapshot& host, ProbeRequest request, const std::string& inspected_image = "");

struct ContainerRequest {
  std::string name;
  ProbeRequest probe;
  std::string engine;      // Empty for whichever has a container of that name.
  std::optional<int> pid;  // Inside the container. By default, the process most likely to be the workload.
  bool inspect = false;
};

// The error is what each engine said of that name.
Status require_running_container(const ContainerRequest& request);

// With the uid, groups and variables of the workload's own process. What it copies in, it removes again.
Result<Snapshot> snapshot_of_container(const ContainerRequest& request, const Progress& progress = {});

}  // namespace gpuready
