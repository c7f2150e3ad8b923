#pragma once

// The part of NVIDIA's management library that is used, declared here because its header comes only with the toolkit.

#include "base/shared_library.hpp"

namespace gpuready::nvml {

using Device = void*;

constexpr int kSuccess = 0;
constexpr int kInsufficientSize = 7;
constexpr int kGpuIsLost = 15;

constexpr int kDieSensor = 0;
constexpr int kShutdownThreshold = 0;
constexpr int kSlowdownThreshold = 1;
constexpr int kCorrected = 0;
constexpr int kUncorrected = 1;
constexpr int kSinceDriverLoad = 0;
constexpr unsigned kComputeProhibited = 2;
constexpr unsigned long long kThermalSlowdown = 0x20 | 0x40;
constexpr unsigned long long kPowerBrake = 0x80;
constexpr int kSmClock = 1;
constexpr unsigned kMostLinks = 36;
constexpr unsigned kVersionSize = 80;  // More than either a VBIOS's or the GSP firmware's needs.

constexpr unsigned kLinkCountField = 91;
constexpr unsigned kLinkStateField = 165;
constexpr unsigned kRecoveryActionField = 230;

// nvmlFieldValue_t, for the fields whose value is an unsigned int.
struct Field {
  unsigned id;
  unsigned scope;
  long long timestamp;
  long long latency;
  int type;
  int status;
  unsigned value;
  unsigned rest_of_value;
};

struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

// nvmlProcessInfo_v2_t.
struct Process {
  unsigned pid;
  unsigned long long memory;  // All ones if the driver does not say.
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct Utilization {
  unsigned gpu;
  unsigned memory;
};

class Library {
 public:
  explicit Library(SharedLibrary library) : library_(library) {}

  // The arguments must have exactly the C function's types.
  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    constexpr int kFunctionNotFound = 13;
    auto* function = library_.find<int(Arguments...)>(name);
    return function == nullptr ? kFunctionNotFound : function(arguments...);
  }

  // For a function whose last argument takes the answer.
  template <class Answer, class... Arguments>
  std::optional<Answer> get(const char* name, Arguments... arguments) const {
    Answer answer{};
    return call(name, arguments..., &answer) == kSuccess ? std::optional(answer) : std::nullopt;
  }

  [[nodiscard]] std::optional<unsigned> field(Device device, unsigned id, unsigned scope = 0) const {
    Field asked{.id = id, .scope = scope};
    const bool known = call("nvmlDeviceGetFieldValues", device, 1, &asked) == kSuccess && asked.status == kSuccess;
    return known ? std::optional(asked.value) : std::nullopt;
  }

  [[nodiscard]] std::string describe(int code) const {
    auto* function = library_.find<const char*(int)>("nvmlErrorString");
    return std::string(function == nullptr ? "error" : function(code)) + " (" + std::to_string(code) + ")";
  }

 private:
  SharedLibrary library_;
};

}  // namespace gpuready::nvml
