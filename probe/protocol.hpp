#pragma once

// The lines that the probe's process sends to its parent. The request comes on standard input, as JSON.

#include <string_view>

namespace gpuready::probe_protocol {

inline constexpr std::string_view kBegin = "begin ";  // Precedes the names of the sections that are starting.
inline constexpr std::string_view kFacts = "facts ";  // Precedes a section's name, a space, and its members as JSON.
inline constexpr std::string_view kRefused = "refused ";  // Precedes why the request cannot be met.
inline constexpr std::string_view kStuck = "stuck ";      // Precedes a path that has not answered by the deadline.
inline constexpr std::string_view kDone = "done";

// The first section, on which the others depend: the system, the subject, the GPUs and KFD.
inline constexpr const char* kCoreSection = "gpus";

}  // namespace gpuready::probe_protocol
