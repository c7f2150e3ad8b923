#include "daemon/kubernetes/node.hpp"

#include <thread>

#include "daemon/drain.hpp"
#include "daemon/kubernetes/device_taints.hpp"
#include "daemon/kubernetes/marks.hpp"
#include "daemon/kubernetes/node_brake.hpp"
#include "daemon/log.hpp"
#include "model/json_codec.hpp"
#include "rules/topic.hpp"

namespace gpuready {
namespace {

constexpr std::chrono::seconds kRepeatPeriod{300};
// The brake may have been released, and a DRA driver may have renamed its devices.
constexpr std::chrono::seconds kRepeatPeriodWhileFaulty{60};

std::string news_in(const Health& health) {
  return format("{} {} {} {} {} {} {} {}", name_of(health.status), join(health.ids, ","), join(health.gpus, ","),
                join(health.warnings, ","), health.drain, health.hard, health.cause, health.lacks_gpus);
}

// A reboot ends the record of a kernel's fault, but only a kernel shows that it is over.
Health as_proven(Health health, const std::string& last_cause) {
  const bool awaits_kernel = health.status == HealthStatus::Unverified && is_kernels_fault(FindingId(last_cause));
  if (awaits_kernel && !has(health.silenced, last_cause)) health.status = HealthStatus::Starting;
  return health;
}

}  // namespace

std::string KubernetesNode::held_back() const {
  const std::scoped_lock lock(mutex_);
  return held_back_;
}

Status KubernetesNode::ask_brake(const Health& health, Json& node) {
  // Where too little is known, the last cause keeps its place.
  const bool is_known = health.drain || node_should_be_out(health, false).has_value();
  const auto passed = pass_brake(api_, settings_, is_known ? health.cause : label_of(node, node_label::kFault), node);
  brake_passed_ = passed.value_or(false);
  const std::string held = brake_passed_ ? "" : health.cause;
  const std::scoped_lock lock(mutex_);
  if (std::exchange(held_back_, held) != held && !held.empty() && passed) {
    log_line(format("{} has struck too many nodes at once, so the brake keeps this one in service", held));
  }
  return passed.status();
}

// An operator who turns an option off expects its marks to go. Without the right to, it cannot have left any.
Status KubernetesNode::drop_unwanted_marks(const std::string& path, const Json& node) const {
  if (label_of(node, node_label::kFleet) != settings_.fleet) return Done{};
  std::vector<Status> steps;
  if (!settings_.device_taints) steps.push_back(remove_device_taints(api_, device_taints_of(node)));
  if (!settings_.taint) steps.push_back(set_taint(api_, node, false));
  if (!settings_.node_condition) {
    steps.push_back(api_.patch(path + "/status", "strategic-merge", condition_removal()).status());
  }
  const auto failed =
      std::ranges::find_if(steps, [](const Status& step) { return !step && step.error().code != EACCES; });
  return failed == steps.end() ? Status(Done{}) : *failed;
}

// A step that fails does not keep a hard fault from taking the node out.
Status KubernetesNode::publish(const Health& health, std::vector<GpuStatus> cards) {
  const std::string path = node_path(settings_.node_name);
  auto node = api_.get(path);
  if (!node) return node.error();
  const Status dropped = has_dropped_marks_ ? Status(Done{}) : drop_unwanted_marks(path, *node);
  has_dropped_marks_ = static_cast<bool>(dropped);
  const std::string last_cause = label_of(*node, node_label::kFault);
  const Health proven = as_proven(health, last_cause);
  for (GpuStatus& card : cards) card.health = as_proven(card.health, last_cause);
  Status status = ask_brake(proven, *node);
  std::optional<bool> taint = node_should_be_tainted(proven, brake_passed_);
  // With no card in sight, nothing shows that a rule is needless.
  if (settings_.device_taints && (!cards.empty() || health.healthy)) {
    const auto left = keep_device_taints(api_, *node, settings_.fleet, cards, brake_passed_);
    if (!left) status = left.error();
    if (left && left->empty() && taint.value_or(false) && !has(health.ids, name_of(id::kGpuMissing))) taint = false;
    if (left && !left->empty() && !settings_.taint) status = Error{"no DRA driver offers " + listed(*left)};
  }
  if (const Status set = set_taint(api_, *node, settings_.taint ? taint : std::nullopt); !set) status = set.error();
  if (settings_.node_condition) {
    const Json changes = condition_patch(*node, health, brake_passed_, utc_now());
    if (const auto sent = api_.patch(path + "/status", "strategic-merge", changes); !sent) status = sent.error();
  }
  return status ? dropped : status;
}

void KubernetesNode::keep_informed(const std::function<std::shared_ptr<const Examination>()>& latest) {
  std::string published;
  Instant repeat_at;
  std::chrono::seconds patience{1};
  for (;; std::this_thread::sleep_for(std::chrono::seconds(1))) {
    const Instant now = std::chrono::steady_clock::now();
    auto examination = latest();
    const Health health = assess(*examination, {}, now);
    // A restart says nothing about the GPUs, so the node stays as it is until there is a result.
    if (health.status == HealthStatus::Starting || (news_in(health) == published && now < repeat_at)) continue;
    std::vector<GpuStatus> cards = assess_cards(*examination, now);
    examination.reset();  // The API server may take its time.
    const Status sent = publish(health, std::move(cards));
    if (!sent) log_line("the node could not be updated: " + sent.error().message);
    published = news_in(health);
    patience = sent ? std::chrono::seconds(1) : std::min(2 * patience, kRepeatPeriodWhileFaulty);
    const auto period = health.drain ? kRepeatPeriodWhileFaulty : kRepeatPeriod;
    repeat_at = std::chrono::steady_clock::now() + (sent ? period : patience);
  }
}

}  // namespace gpuready
