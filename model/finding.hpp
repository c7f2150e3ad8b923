#pragma once

#include "model/finding_id.hpp"
#include "model/repair.hpp"
#include "model/runtimes.hpp"
#include "model/system.hpp"

namespace gpuready {

enum class Severity : uint8_t { Error, Warning, Info };
GPUREADY_ENUM_NAMES(Severity, "error", "warning", "info")

struct Fix {
  std::string text;
  Strings command;               // To paste. Starts with "sudo" if it needs root.
  std::optional<Repair> repair;  // None for what is risky, such as drivers and boot options: that is only printed.
  // What is left to do once the finding's repairs are applied: "log in again".
  std::optional<std::string> still_needed;
  // What the command does, as data, so that `review` can do the same to a container's flags.
  std::optional<VariableChange> variable;
  bool prints_planned_flags = false;
  std::optional<bool> tried;  // Whether the failing work passed with it, if that was tried.
  Strings removes;            // The packages that the command takes away.
  // The command as `setup --apply` runs it, with no questions. Empty for what is only ever printed.
  Strings unasked;
  bool is_dead_end = false;  // What it asks for cannot be had on this release.
  std::vector<Fix> steps;    // Where it takes several. `command` is then all of theirs in one.
  GPUREADY_FIELDS(text, command, repair, still_needed, tried, removes, steps)
  bool operator==(const Fix&) const = default;
};

// What a finding rests on, from the strongest to the weakest.
enum class Basis : uint8_t {
  Observed,
  Suspected,  // A failure was seen, and a table blames a version for such failures.
  Inferred,   // A version or a table foretells a failure that was not seen.
};

// How long the monitor remembers an error once its evidence is gone, from the shortest to the longest. `clear` ends
// each.
enum class Lasts : uint8_t { WhileSeen, UntilKernelPasses, UntilReboot, UntilCleared };
GPUREADY_ENUM_NAMES(Lasts, "while-seen", "until-kernel-passes", "until-reboot", "until-cleared")

struct Finding {
  FindingId id;
  Severity severity = Severity::Error;
  Strings gpus;  // Empty if it concerns the whole machine.
  std::string summary;
  Strings evidence;
  std::vector<Fix> fix;
  std::vector<Api> runtimes;  // The affected runtimes; empty for all.
  Strings sources;            // Of the tables' rows that it rests on.
  Basis basis = Basis::Observed;
  std::optional<std::string> service;  // The Compose service that it is about.
  FindingIds folded;                   // What follows from it.
  std::optional<std::string> program;  // The name of the program that it is about.
  std::optional<Lasts> lasts;          // Where that is not as for others with its id.
  bool demanded = false;               // --fail-on has made it a fault.
  GPUREADY_FIELDS(id, severity, gpus, summary, evidence, fix, runtimes, sources, service, folded, program)
};

using Findings = std::vector<Finding>;

}  // namespace gpuready
