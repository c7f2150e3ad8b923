#pragma once

#include "cli/shared_flags.hpp"
#include "daemon/settings.hpp"

namespace gpuready {

// The settings that serve, check, clear and silence share. A flag beats its GPUREADY_ variable, which beats the file.
class ServiceFlags {
 public:
  Options options();
  // The options with these names.
  Options options(const Strings& names);

  // Fills what no flag has set from the environment and the file, and names what is wrong.
  Result<ServiceSettings> resolve();
  // The token is for `serve` alone: others may not be able to read its file.
  [[nodiscard]] Status add_token(ServiceSettings& settings) const;
  // GPUREADY_ variables that are a slip of the pen away from a setting's.
  Strings misspelt_variables();

 private:
  Status fill_from_environment();
  Status fill_from_file();
  Status check_choices() const;

  ServiceSettings settings_;
  MachineFlags machine_;
  PolicyFlags policy_;
  std::string config_;
  std::string listen_;
  std::string token_file_;
  std::optional<double> interval_;
  std::optional<double> full_interval_;
  std::optional<double> kernel_interval_;
  std::optional<int> max_workers_;
  std::string fleet_;
  std::optional<int> brake_percent_;
  std::optional<int> brake_nodes_;
  std::optional<double> brake_window_;
  Strings settled_;  // The options that have their value.
};

}  // namespace gpuready
