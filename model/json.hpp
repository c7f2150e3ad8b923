#pragma once

#include "base/result.hpp"
#include "model/probe_request.hpp"
#include "model/report.hpp"

namespace gpuready {

inline constexpr size_t kSnapshotSizeLimit = size_t{32} << 20;

// JSON that is copied out of a bug report brings its code fence along.
std::string_view without_fence(std::string_view text);

// Leaves out what may be secret: programs' arguments, and the variables that do not bear on GPUs.
std::string snapshot_to_json(Snapshot snapshot);
Result<Snapshot> snapshot_from_json(std::string_view text);

// One line with only these members of the snapshot, and its `unchecked`.
std::string members_to_json(const Snapshot& snapshot, const Strings& members);
// Replaces the members that the line has, and adds to `unchecked`.
Status merge_members(std::string_view line, Snapshot& snapshot);

std::string request_to_json(const ProbeRequest& request);
Result<ProbeRequest> request_from_json(std::string_view text);

// The public report of `--json` and /v1/report. `extra` adds members; its values are JSON texts.
std::string report_to_json(const Report& report, const StringMap& extra = {});

// A JSON string literal, quotes included. It is valid YAML too.
std::string json_quote(std::string_view text);

}  // namespace gpuready
