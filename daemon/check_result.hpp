#pragma once

#include "daemon/settings.hpp"
#include "report/service_status.hpp"

namespace gpuready {

enum class CheckStatus : uint8_t { Ok, Warning, Critical, Unknown };

// What `check` tells a scheduler.
struct CheckResult {
  CheckStatus status = CheckStatus::Unknown;
  std::string text;
  Health health;             // The health that the result rests on.
  bool provisional = false;  // A service is there and has no answer yet, so nothing should be resumed on this.
};

// From a running service that can be believed, or else from the quick checks, in two seconds. It fails for a wrong
// setting.
Result<CheckResult> run_check(const ServiceSettings& settings);

// Printable, and cut at a whole character to at most `bytes`.
std::string one_line(std::string_view text, size_t bytes);

}  // namespace gpuready
