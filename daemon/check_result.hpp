#pragma once

#include "daemon/settings.hpp"
#include "report/service_status.hpp"

namespace gpuready {

enum class CheckStatus : uint8_t { Ok, Warning, Critical, Unknown };

// What `check` tells a scheduler.
struct CheckResult {
  CheckStatus status = CheckStatus::Unknown;
  std::string text;
  Health health;                // The health that the result rests on.
  bool provisional = false;     // A service is there and has no answer yet, so nothing should be resumed on this.
  bool kernel_may_help = true;  // No service runs one, and no fault stands that only a reboot or a person ends.
  bool partial = false;         // Of some GPUs only.
};

struct CheckRequest {
  enum class Kernel : uint8_t {
    None,
    Fresh,     // On each of the GPUs, now.
    WhereDue,  // With no service: where a new one would run it, and so not beside a job on a sound GPU.
  };

  std::string gpus;  // A selector. Empty for the machine.
  Kernel kernel = Kernel::None;
};

// From a running service that can be believed, or else from the quick checks, in two seconds unless a kernel is
// asked for. It fails for a wrong setting.
Result<CheckResult> run_check(const ServiceSettings& settings, const CheckRequest& request);

// Printable, and cut at a whole character to at most `bytes`.
std::string one_line(std::string_view text, size_t bytes);

}  // namespace gpuready
