#pragma once

#include "daemon/examination.hpp"

namespace gpuready {

// What an image brings, and so stands in for the host's own.
struct ImageSoftware {
  std::vector<Runtime> runtimes;
  std::vector<Icd> icds;
  std::vector<VulkanDriver> vulkan_drivers;
  StringMap overrides;  // Its HSA_OVERRIDE_GFX_VERSION variables, which can make a sound GPU answer wrongly.
};

// One run of the kernel on some GPUs.
struct KernelRun {
  Strings gpus;
  std::optional<uint64_t> log_position;  // The kernel log's last record before it began.
  uint64_t began_at = 0;                 // Microseconds since boot.
  std::vector<SmokeResult> rows;
  std::optional<ImageSoftware> software;
  Strings left_stuck;   // The GPUs on which a container could not be ended.
  std::string failure;  // Why it could not be tried.
};

// By GPU: when a gate last asked for a kernel, in microseconds since boot.
using KernelRequests = std::map<std::string, uint64_t>;

// Decides when each GPU gets the kernel, and keeps each one's last result. It does no I/O.
class KernelSchedule {
 public:
  struct Choice {
    Strings now;
    Strings deferred;  // A job holds them, or did until now and their kernel has not ended yet.
  };

  KernelSchedule(Seconds while_unhealthy, Seconds otherwise, bool in_image)
      : retry_(while_unhealthy), period_(otherwise), in_image_(in_image) {}

  // Puts the results that still stand into the snapshot.
  void apply(Snapshot& machine);
  Choice choose(const Examination& examination, const KernelRequests& requests, Instant now);
  KernelRun begin(const Examination& examination, const Strings& gpus, Instant now);
  // Returns the GPUs on which it passed. `machine` is as it is now.
  Strings end(KernelRun run, const Snapshot& machine);
  // By GPU: when the run began that gave the result which stands.
  [[nodiscard]] std::map<std::string, uint64_t> result_times() const;

 private:
  struct Attempt {
    Instant began;
    uint64_t began_at = 0;      // As in KernelRun.
    uint64_t result_at = 0;     // `began_at` of the run that gave the GPU's rows.
    std::string circumstances;  // When these change, the result may be another.
    std::optional<uint64_t> passed_after;
    bool crowded_out = false;  // The kernel found the GPU full or taken.
    bool left_stuck = false;
  };

  [[nodiscard]] std::string circumstances_of(const Examination& examination, const Gpu& gpu) const;
  [[nodiscard]] bool is_due(const Examination& examination, const Gpu& gpu, Instant now) const;
  [[nodiscard]] bool waits_for_job(const Examination& examination, const Gpu& gpu) const;

  Seconds retry_;
  Seconds period_;
  bool in_image_;
  std::map<std::string, Attempt> attempts_;
  Strings waiting_;  // For a job, and then for the result.
  Strings running_;
  std::vector<SmokeResult> rows_;
  std::optional<ImageSoftware> software_;
  std::string failure_;
  bool tried_ = false;
};

}  // namespace gpuready
