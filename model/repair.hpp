#pragma once

// Safe changes that `gpuready fix` can make and undo. The system is told of each as its path requires: ldconfig after
// ld.so.conf.d, a reload after a systemd unit.

#include <variant>

#include "model/fields.hpp"

namespace gpuready {

struct JoinGroup {
  static constexpr std::string_view kKind = "join-group";
  std::string user;
  std::string group;
  std::optional<uint32_t> gid;  // For a group that must be made first.
  GPUREADY_FIELDS(user, group, gid)
  bool operator==(const JoinGroup&) const = default;
};

struct WriteFile {
  static constexpr std::string_view kKind = "write-file";
  std::string path;
  std::string content;
  GPUREADY_FIELDS(path, content)
  bool operator==(const WriteFile&) const = default;
};

// The statement becomes a comment.
struct DisableLine {
  static constexpr std::string_view kKind = "disable-line";
  std::string path;
  int line = 0;  // The statement's first.
  std::string statement;
  GPUREADY_FIELDS(path, line, statement)
  bool operator==(const DisableLine&) const = default;
};

// The file is renamed, so that its reader skips it.
struct DisableFile {
  static constexpr std::string_view kKind = "disable-file";
  std::string path;
  GPUREADY_FIELDS(path)
  bool operator==(const DisableFile&) const = default;
};

// A udev rule file is written, and the nodes go to the group render at once.
struct InstallDeviceRules {
  static constexpr std::string_view kKind = "device-rules";
  std::string path;
  std::string content;
  Strings nodes;
  GPUREADY_FIELDS(path, content, nodes)
  bool operator==(const InstallDeviceRules&) const = default;
};

using Repair = std::variant<JoinGroup, WriteFile, DisableLine, DisableFile, InstallDeviceRules>;

}  // namespace gpuready
