#pragma once

// What --ignore and --fail-on do to findings.

#include "base/result.hpp"
#include "model/report.hpp"

namespace gpuready {

Status validate_finding_id(const std::string& id);

// Before folding: ignoring a cause must not hide a kernel that then fails.
void drop_ignored(Findings& findings, const Snapshot& snapshot, const Policy& policy);
// Makes faults of the warnings and errors that --fail-on names. Information stays as it is.
void raise_demanded(Findings& findings, const Snapshot& snapshot, const Policy& policy);

// The checks name an entry that matches nothing. A monitor goes on without a GPU, which may have died.
Status validate_policy_ids(const Policy& policy);
Status validate_policy_gpus(const Policy& policy, const Snapshot& snapshot);

}  // namespace gpuready
