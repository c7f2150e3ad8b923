#include "daemon/slurm_drain.hpp"

#include <cerrno>
#include <thread>

#include "base/unix_address.hpp"
#include "daemon/state_store.hpp"
#include "probe/state_file.hpp"
#include "rules/topic.hpp"

namespace gpuready {
namespace {

constexpr int64_t kHoldPeriod = std::chrono::seconds(std::chrono::days(1)).count();

Strings ids_in_reason(const std::string& reason) { return words(replace_all(reason, ",", " ")); }

// A fault ends only by the kind of proof that raised it: a kernel's by a kernel, and a logged one with the log open.
bool proves_recovery(const CheckResult& result, const std::string& reason) {
  const Health& health = result.health;
  if (!health.healthy || result.status == CheckStatus::Unknown || result.provisional || result.partial) return false;
  return std::ranges::none_of(ids_in_reason(reason), [&](const std::string& word) {
    const Area area = traits_of(FindingId(word)).area;
    if (has(health.silenced, word)) return false;
    if (area == Area::Smoke) return !health.verified;
    return area == Area::Health && has(health.warnings, name_of(id::kGpuUnexamined));
  });
}

// A node that the brake holds back leaves no trace in Slurm, so it remembers that itself. The service reports it.
class HoldNote {
 public:
  explicit HoldNote(const ServiceSettings& settings) : chosen_folder_(settings.state_dir) {
    machine_.system.boot_id.text = boot_id();
    state_ = load_state(chosen_folder_.empty() ? kSystemStateFolder : chosen_folder_, machine_).value_or({});
  }

  [[nodiscard]] bool holds(const std::string& cause) const {
    return state_.held_back.contains(cause) && state_.held_back.at(cause).until > now_;
  }

  // With no cause, it ends the hold.
  void set(const std::string& cause) {
    HealthState changes;
    for (const auto& [id, term] : state_.held_back) {
      if (id != cause && holds(id)) (changes.held_back[id] = term).set(0, now_);
    }
    if (!cause.empty() && state_.held_back[cause].until < now_ + kHoldPeriod / 2) {
      (changes.held_back[cause] = state_.held_back[cause]).set(now_ + kHoldPeriod, now_);
    }
    if (changes.held_back.empty()) return;
    if (const auto folder = writable_state_folder(chosen_folder_)) {
      static_cast<void>(save_state_as_owner(*folder, machine_, changes));
    }
  }

 private:
  std::string chosen_folder_;
  Snapshot machine_;
  HealthState state_;
  int64_t now_ = std::time(nullptr);
};

Result<bool> slurm_brake_holds(const BrakeSettings& brake, const std::string& own_name, const std::string& cause,
                               bool engaged, Instant deadline) {
  const auto nodes = show_slurm_nodes(deadline);
  if (!nodes) return nodes.error();
  const auto with_gpus = static_cast<size_t>(std::ranges::count(*nodes, true, &SlurmNode::offers_gpus));
  BrakeCount count{
      .fleet = with_gpus > 0 ? with_gpus : nodes->size(), .struck = 1, .struck_lately = 1, .engaged = engaged};
  const int64_t since = struck_at_once_since(brake, cause, std::time(nullptr));
  const Strings alike = alike_causes(cause);
  for (const SlurmNode& node : *nodes) {
    const Strings ids = ids_in_reason(node.reason);
    if (node.name == own_name || !node.drained_by_us() || std::ranges::find_first_of(ids, alike) == ids.end()) continue;
    ++count.struck;
    if (node.since.value_or(INT64_MAX) > since) ++count.struck_lately;
  }
  return count.holds_back(brake);
}

// The drain itself is what tells the others. So the nodes are counted again after it, and one too many steps back.
Result<DrainOutcome> drain_unless_braked(const ServiceSettings& settings, const std::string& name,
                                         const std::string& cause, const std::string& reason, Instant deadline) {
  HoldNote note(settings);
  const bool engaged = std::ranges::any_of(alike_causes(cause), [&](const std::string& id) { return note.holds(id); });
  auto held = slurm_brake_holds(settings.brake, name, cause, engaged, deadline);
  if (held && !*held) {
    if (const Status drained = set_slurm_node(name, reason, deadline); !drained) return drained.error();
    held = slurm_brake_holds(settings.brake, name, cause, engaged, deadline);
    if (const Status back = held.value_or(true) ? set_slurm_node(name, "", deadline) : Done{}; !back)
      return back.error();
  }
  if (!held) return held.error();
  note.set(*held ? cause : "");
  return *held ? DrainOutcome::HeldBack : DrainOutcome::Drained;
}

}  // namespace

FileDescriptor lock_slurm_node(const std::string& name, std::chrono::milliseconds patience) {
  const Instant deadline = std::chrono::steady_clock::now() + patience;
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    auto lock = listen_at("@gpuready-slurm-" + name);
    if (lock || lock.error().code != EADDRINUSE || std::chrono::steady_clock::now() > deadline) {
      return std::move(lock).value_or(FileDescriptor());
    }
  }
}

std::string_view describe(DrainOutcome outcome) {
  static constexpr std::string_view kTexts[] = {"",
                                                "drained",
                                                "still drained",
                                                "resumed",
                                                "not drained: the brake holds back a cause that has struck many nodes",
                                                "not drained: it is not known that jobs would fail",
                                                "the node is out of service for another reason"};
  return kTexts[static_cast<size_t>(outcome)];
}

Result<DrainOutcome> update_slurm_node(const ServiceSettings& settings, const SlurmNode& node,
                                       const CheckResult& result, Instant deadline) {
  const Health& health = result.health;
  const std::string no_gpu = name_of(id::kGpuNotFound);
  const bool breaks_promise = node.offers_gpus && has(health.ids, no_gpu);
  if (node.drained && !node.drained_by_us()) return DrainOutcome::OthersReason;
  if (health.drain || breaks_promise) {
    // The ids and GPUs, without the summary: its figures change, and each new reason is a row of accounting.
    const std::string reason =
        format("{} {}", kDrainPrefix, one_line(result.text.substr(0, result.text.find(": ")), 120));
    if (node.drained && (node.reason == reason || result.partial)) return DrainOutcome::StillDrained;
    if (!node.drained && !health.hard) {
      return drain_unless_braked(settings, node.name, health.drain ? health.cause : no_gpu, reason, deadline);
    }
    const Status drained = set_slurm_node(node.name, reason, deadline);
    return drained ? Result(DrainOutcome::Drained) : drained.error();
  }
  if (health.healthy && !result.partial) HoldNote(settings).set("");
  if (!node.drained) return result.status == CheckStatus::Critical ? DrainOutcome::NoEvidence : DrainOutcome::Untouched;
  if (!proves_recovery(result, node.reason)) return DrainOutcome::StillDrained;
  const Status resumed = set_slurm_node(node.name, "", deadline);
  return resumed ? Result(DrainOutcome::Resumed) : resumed.error();
}

}  // namespace gpuready
