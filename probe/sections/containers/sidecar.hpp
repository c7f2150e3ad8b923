#pragma once

// A pod's container of the jobs' image, in which the service runs its kernel. Only a privileged container may open a
// GPU that it has not claimed. So the worker stays in the service's device cgroup, and takes all else from the sidecar:
// its files, its variables and its account.

#include "base/result.hpp"
#include "base/text.hpp"

namespace gpuready {

// Listens on this socket, which tells the service who the sidecar is. It returns when the container should end.
Error wait_as_sidecar(const std::string& socket_path);

// Becomes the sidecar's `gpuready-access visit`, with no capabilities, and a /dev that has only these GPU nodes. It
// needs root, and one thread. It returns only if it cannot.
Error visit_sidecar(const std::string& socket_path, const Strings& nodes);

}  // namespace gpuready
