#pragma once

// Flags that several commands take, so that each has one spelling and one meaning.

#include "cli/command.hpp"
#include "model/probe_request.hpp"
#include "model/report.hpp"

namespace gpuready {

// Where the facts come from. A command lists those of the options that it takes.
class MachineFlags {
 public:
  Option quick_option();
  Option timeout_option();
  Option rocm_path_option();
  Option from_option();
  Option for_option();
  Option for_service_option();

  // Names a value that is out of range, or flags that exclude each other.
  [[nodiscard]] Result<ProbeRequest> request() const;
  // The snapshot of --from, or else this machine's: collected with `request()`, after `adjust` has changed that.
  [[nodiscard]] Result<Snapshot> snapshot(const std::function<void(ProbeRequest&)>& adjust = {}) const;

  bool quick = false;
  std::optional<double> timeout;
  std::string rocm_path;
  std::string from;
  std::string for_user;
  std::string for_service;
};

// --expect-gpus, --require-runtime, --ignore and --fail-on.
class PolicyFlags {
 public:
  Options options();
  [[nodiscard]] Result<Policy> policy() const;

  std::optional<int> expect_gpus;
  Strings require_runtimes;
  Strings ignore;
  Strings fail_on;
};

// --json, --markdown and --verbose.
class OutputFlags {
 public:
  Option json_option();
  Options options();
  // Names flags that exclude each other.
  [[nodiscard]] Status validate() const;
  // `images` are those that the report may name, for Markdown to leave out.
  void print_report(const Report& report, const Strings& images = {}) const;

  bool json = false;
  bool markdown = false;
  bool verbose = false;
};

// "-" is standard input.
Result<std::string> read_snapshot_text(const std::string& path);
Result<Snapshot> load_snapshot(const std::string& path);

// The doctor's exit status.
int exit_status(const Report& report);

}  // namespace gpuready
