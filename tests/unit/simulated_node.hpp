#pragma once

// The service's real policy on a made-up node: its state file, its clocks and its kernel are all in memory.

#include "daemon/examiner.hpp"
#include "model/state_json.hpp"

namespace gpuready {

enum class KernelBehaviour : uint8_t { Passes, IsWrong, Hangs };

struct SimulatedCard {
  std::string uuid;
  std::string address;
  bool present = true;
  KernelBehaviour kernel = KernelBehaviour::Passes;
  uint64_t ecc_errors = 0;
};

class SimulatedNode {
 public:
  explicit SimulatedNode(std::vector<SimulatedCard> fitted);

  // One check, which takes the last one's kernel and starts the next.
  void check();
  void wait(std::chrono::seconds time);
  // As after a kill: only the file's text is left.
  void restart();
  void reboot();
  void log_reset(const SimulatedCard& card);
  void clear(const SimulatedCard& card);

  // Nothing for a card that the service neither sees nor misses.
  [[nodiscard]] std::optional<Health> health_of(const SimulatedCard& card) const;
  [[nodiscard]] Health health() const { return assess(latest_, {}, now_.instant); }
  [[nodiscard]] const Moment& now() const { return now_; }

  std::vector<SimulatedCard> cards;

 private:
  [[nodiscard]] Snapshot probe() const;
  void save(const Snapshot& machine, const HealthState& more);

  ServiceSettings settings_{.interval = 30, .kernel_interval = 30};
  Examiner examiner_{settings_};
  Moment now_{.since_boot = 1'000'000, .since_1970 = 1'800'000'000};
  Examination latest_;
  std::optional<KernelRun> kernel_;
  StoredState disk_;
  KernelLog log_{.readable = true, .last_sequence = 0};
  int boots_ = 0;
};

}  // namespace gpuready
