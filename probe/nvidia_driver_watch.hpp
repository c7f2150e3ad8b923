#pragma once

#include "base/files.hpp"

namespace gpuready {

// NVIDIA's toolkit gives a container the driver's libraries when it starts, and they fit no other driver.
class NvidiaDriverWatch {
 public:
  static constexpr const char* kReasonToEnd =
      "NVIDIA's driver has changed; this container ends, so that it starts again with the new libraries";

  // Whether another version has been loaded since this was made.
  [[nodiscard]] bool was_replaced() const {
    const std::string version = loaded_version();
    return !version.empty() && version != first_;
  }

 private:
  static std::string loaded_version() { return read_attribute("/sys/module/nvidia/version").value_or(""); }

  std::string first_ = loaded_version();
};

}  // namespace gpuready
