#pragma once

#include "model/runtimes.hpp"

namespace gpuready {

enum class Severity : uint8_t { Error, Warning, Info };
GPUREADY_ENUM_NAMES(Severity, "error", "warning", "info")

enum class RepairKind : uint8_t {
  JoinGroup,    // `user` joins the group `content`. If that does not exist it is made, with any gid in `path`.
  WriteFile,    // `path` gets `content`.
  DisableLine,  // The statement `content`, which starts on line `line` of `path`, becomes a comment.
  DisableFile,  // `path` is renamed, so that its reader skips it.
  DeviceRules,  // The udev rule file `path` gets `content`, and `nodes` go to the group render at once.
};
GPUREADY_ENUM_NAMES(RepairKind, "join-group", "write-file", "disable-line", "disable-file", "device-rules")

// A safe change that `gpuready fix` can make and undo. The system is told of it as the path requires: ldconfig after
// ld.so.conf.d, a reload after a systemd unit.
struct Repair {
  RepairKind kind = RepairKind::WriteFile;
  std::string path;
  std::string content;
  std::string user;
  Strings nodes;
  int line = 0;
  GPUREADY_FIELDS(kind, path, content, user, nodes, line)
  bool operator==(const Repair&) const = default;
};

struct Fix {
  std::string text;
  Strings command;               // To paste. Starts with "sudo" if it needs root.
  std::optional<Repair> repair;  // None for what is risky, such as drivers and boot options: that is only printed.
  std::optional<std::string>
      still_needed;  // What is left to do once the finding's repairs are applied: "log in again".
  GPUREADY_FIELDS(text, command, repair, still_needed)
  bool operator==(const Fix&) const = default;
};

struct Finding {
  std::string id;
  Severity severity = Severity::Error;
  Strings gpus;  // Empty if it concerns the whole machine.
  std::string summary;
  Strings evidence;
  std::vector<Fix> fix;
  std::vector<Api> runtimes;  // Those that it affects; empty for all.
  Strings folded;             // The ids of what follows from it.
  GPUREADY_FIELDS(id, severity, gpus, summary, evidence, fix, runtimes, folded)
};

using Findings = std::vector<Finding>;

}  // namespace gpuready
