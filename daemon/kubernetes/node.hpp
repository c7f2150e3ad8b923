#pragma once

#include <atomic>
#include <mutex>

#include "daemon/examination.hpp"
#include "daemon/kubernetes/api.hpp"
#include "daemon/settings.hpp"

namespace gpuready {

// This pod's own Node: its labels, condition and taint, and its devices' taints, as far as the settings ask for them.
class KubernetesNode {
 public:
  KubernetesNode(KubernetesApi api, ServiceSettings settings) : api_(std::move(api)), settings_(std::move(settings)) {}

  // Publishes each change, retries what failed, and repeats it now and then in case it was edited away.
  [[noreturn]] void keep_informed(const std::function<std::shared_ptr<const Examination>()>& latest);

  // Any thread may call these. The cause is empty unless the brake holds one back, or cannot be asked.
  [[nodiscard]] bool brake_passed() const { return brake_passed_; }
  [[nodiscard]] std::string held_back() const;

 private:
  Status publish(const Health& health, std::vector<GpuStatus> cards);
  [[nodiscard]] Status drop_unwanted_marks(const std::string& path, const KubernetesApi::Object& node) const;
  Status ask_brake(const Health& health, KubernetesApi::Object& node);

  KubernetesApi api_;
  ServiceSettings settings_;
  bool has_dropped_marks_ = false;
  std::atomic<bool> brake_passed_ = false;
  mutable std::mutex mutex_;
  std::string held_back_;
};

}  // namespace gpuready
