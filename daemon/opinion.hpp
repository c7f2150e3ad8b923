#pragma once

#include "daemon/settings.hpp"
#include "report/service_status.hpp"

namespace gpuready {

enum class Standing : uint8_t { Good, Warning, Bad, Unknown };

// What `check` tells a scheduler.
struct Opinion {
  Standing standing = Standing::Unknown;
  std::string text;
  Health health;             // That it rests on.
  bool provisional = false;  // A service is there and has no answer yet, so nothing should be resumed on this.
};

// From a running service that can be believed, or else from the quick checks, in two seconds. It fails for a wrong
// setting.
Result<Opinion> form_opinion(const ServiceSettings& settings);

// Printable, and cut at a whole character to at most `bytes`.
std::string one_line(std::string_view text, size_t bytes);

}  // namespace gpuready
