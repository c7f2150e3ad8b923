#pragma once

// The arguments of `docker run` and `podman run`.

#include "base/result.hpp"
#include "model/containers.hpp"

namespace gpuready {

struct RunFlag {
  std::string name;  // The long one, without dashes.
  std::string value;
  Strings typed;           // The flag's words on a command line.
  std::string origin;      // For one that stands for a setting in a file: "compose.yaml:7: group_add: render".
  bool clustered = false;  // Typed in one word with the flag before it, as the t of -it.

  // For evidence: the origin, or else the words.
  [[nodiscard]] std::string where() const { return origin.empty() ? shell_join(typed) : origin; }
  static RunFlag of(const std::string& name, const std::string& value) { return {name, value, {"--" + name, value}}; }
  bool operator==(const RunFlag&) const = default;
};

using RunFlags = std::vector<RunFlag>;

struct RunLine {
  RunFlags flags;
  std::string image;
  Strings command;

  [[nodiscard]] Strings values(std::string_view name) const;
  // The last one given, which is the one that counts; empty if none.
  [[nodiscard]] std::string value(std::string_view name) const;
  // For a flag that takes no value, unless it is given as --flag=false.
  [[nodiscard]] bool enabled(std::string_view name) const;
  // What --env sets it to.
  [[nodiscard]] std::optional<std::string> variable(const std::string& name) const;
  // As `run` takes them, after the word "run".
  [[nodiscard]] Strings arguments() const;
};

// Flags end at the image, as they do for the engines. The error names a flag with no value, or the lack of an image.
Result<RunLine> parse_run_line(const Strings& arguments);
Strings typed_words(const RunFlags& flags);

// A whole command: `sudo docker --context x container run ...`.
struct EngineCommand {
  Strings lead;  // Up to the word "run", and with it.
  EngineKind engine = EngineKind::Docker;
  bool as_root = false;
  RunFlags engine_flags;  // The flags before "run".
  RunLine line;
};

// One argument alone is split as a shell would, so that a command can be pasted in quotes.
Result<EngineCommand> parse_engine_command(const Strings& arguments);
// Quotes, backslashes and continued lines are understood. Nothing is expanded.
Result<Strings> split_shell_words(std::string_view text);
// Words that `original` has are written as they were there, so that its $PWD is still expanded when pasted.
std::string join_shell_words(const Strings& command, std::string_view original);

struct BindMount {
  std::string source;
  std::string target;
};

// Of a --volume, --mount or --device flag; nothing for any other.
std::optional<BindMount> paths_of(const RunFlag& flag);
// "nvidia.com/gpu=all".
bool is_cdi_name(std::string_view device);

}  // namespace gpuready
