#include "daemon/state_store.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "base/child.hpp"
#include "base/environment.hpp"
#include "base/files.hpp"
#include "checkup/folding.hpp"
#include "model/state_json.hpp"
#include "probe/state_file.hpp"
#include "queries/log_events.hpp"
#include "queries/state_merge.hpp"
#include "rules/state/state.hpp"
#include "rules/topic.hpp"

namespace gpuready {
namespace {

Result<std::string> make_writable(const std::string& folder) {
  if (const Status made = make_directories(folder); !made) return made.error();
  if (!is_directory(folder)) return system_error(folder, ENOTDIR);
  if (::access(folder.c_str(), W_OK | X_OK) != 0) return system_error(folder, errno);
  return folder;
}

// Anyone who can read the folder can hold this lock, so the wait is short and then goes on without it.
FileDescriptor lock_folder(const std::string& folder) {
  FileDescriptor lock(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  for (int tries = 0; lock && tries < 50 && ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return lock;
}

RememberedFault fault_on(const Snapshot& machine, const Finding& finding, const std::string& id, uint64_t noticed_at) {
  RememberedFault fault{utc_now(), noticed_at, finding};
  fault.finding.gpus = id.empty() ? Strings{} : Strings{card_with(machine, id)};
  fault.finding.folded.clear();
  return fault;
}

bool stands(const Snapshot& machine, const RememberedFault& remembered, const Findings& faults) {
  const auto is_on_card = [&](const std::string& id) { return card_with(machine, id) == remembered.card(); };
  return std::ranges::any_of(faults, [&](const Finding& fault) {
    return fault.id == remembered.finding.id && (fault.gpus.empty() || std::ranges::any_of(fault.gpus, is_on_card));
  });
}

// A kernel that failed for a cause which the quick checks see, such as a missing node, is over when that cause is.
Findings lasting_among(Findings faults) {
  Findings lasting;
  std::erase_if(faults, [&](const Finding& fault) {
    const bool is_logged = traits_of(fault.id).lasts != Lasts::WhileSeen && !is_kernels_fault(fault);
    if (is_logged) lasting.push_back(fault);
    return is_logged;
  });
  for (const Finding& fault : fold(std::move(faults))) {
    if (is_soft_fault(fault)) lasting.push_back(fault);
  }
  return lasting;
}

}  // namespace

Result<std::string> writable_state_folder(const std::string& chosen) {
  if (!chosen.empty()) return make_writable(chosen);
  auto system = make_writable(kSystemStateFolder);
  const std::string own = user_state_folder();
  return system || own.empty() ? system : make_writable(own);
}

Status save_state(const std::string& folder, const std::string& boot_id, const HealthState& more) {
  const FileDescriptor lock = lock_folder(folder);
  const std::string path = state_path(folder);
  auto state = load_state(folder, boot_id);
  if (!state) {
    if (state.error().code != EBADMSG || ::rename(path.c_str(), (path + ".damaged").c_str()) != 0) return state.error();
    state = HealthState{};
  }
  const std::string before = state_to_json(*state, boot_id);
  merge_state(more, *state);
  const std::string after = state_to_json(*state, boot_id);
  return after == before ? Status(Done{}) : replace_file(path, after);
}

Status save_state_as_owner(const std::string& folder, const std::string& boot_id, const HealthState& more) {
  struct stat status{};
  if (::geteuid() != 0 || ::stat(folder.c_str(), &status) != 0 || status.st_uid == 0)
    return save_state(folder, boot_id, more);
  const auto save = [&] {
    return become({status.st_uid, status.st_gid}) ? save_state(folder, boot_id, more) : system_error(folder, errno);
  };
  return std::async(std::launch::async, save).get();
}

std::string card_with(const Snapshot& machine, const std::string& id) {
  const Gpu* gpu = machine.gpu(id);
  return gpu != nullptr ? gpu->card() : id;
}

bool same_state(const HealthState& left, const HealthState& right) {
  return state_to_json(left, "") == state_to_json(right, "");
}

void remember(const Snapshot& machine, const Findings& faults, uint64_t noticed_at, HealthState& state) {
  for (const Gpu* gpu : machine.bound_gpus()) {
    CardMemory& memory = state.cards[gpu->card()];
    if (!std::exchange(memory.seen, true)) memory.name = gpu->name;
    // Once the driver's count has started again, what was cleared must not hide new errors.
    const CardHealth* health = machine.health.card(gpu->card());
    const auto cleared = memory.counters.find(kUncorrectableCounter);
    if (health != nullptr && health->ecc_uncorrectable && cleared != memory.counters.end() &&
        health->ecc_uncorrectable < cleared->second) {
      memory.counters.erase(cleared);
    }
  }
  HealthState found;
  for (const RememberedFault& fault : state.faults) {
    if (is_disproved(machine, fault) && !stands(machine, fault, faults)) {
      state.cards[fault.card()].ended_at[name_of(fault.finding.id)] = noticed_at;
    }
  }
  for (const Finding& finding : lasting_among(faults)) {
    for (const std::string& id : finding.gpus.empty() ? Strings{""} : finding.gpus) {
      found.faults.push_back(fault_on(machine, finding, id, noticed_at));
    }
  }
  merge_state(found, state);
}

void remember_passes(const Snapshot& machine, const Strings& gpus, std::optional<uint64_t> log_position,
                     HealthState& state) {
  for (const Gpu& gpu : machine.gpus) {
    if (has(gpus, gpu.id)) state.cards[gpu.card()].has_passed = true;
  }
  for (const LogEvent& event : log_events(machine.kernel_log)) {
    if (!is_soft_event(event) || event.sequence > log_position) continue;
    const bool all_passed = std::ranges::all_of(machine.bound_gpus(event.vendor), [&](const Gpu* gpu) {
      return has(gpus, gpu->id) || (!event.card.empty() && event.card != gpu->card());
    });
    if (!all_passed || gpus.empty()) continue;
    std::optional<uint64_t>& mark = state.cards[event.card].passed_after;
    mark = std::max(mark.value_or(0), event.sequence);
  }
}

void clear_cards(const Snapshot& machine, const Strings& cards, uint64_t now, HealthState& state) {
  std::erase_if(state.faults, [&](const RememberedFault& fault) { return has(cards, fault.card()); });
  for (const std::string& card : cards) {
    CardMemory& memory = state.cards[card];
    memory.cleared_at = now;
    memory.cleared_through = std::max(memory.cleared_through, machine.kernel_log.last_sequence);
    if (std::ranges::count(machine.gpus, card, &Gpu::card) == 0) memory.seen = false;
    const CardHealth* health = machine.health.card(card);
    if (health == nullptr) continue;
    if (const uint64_t count = health->ecc_uncorrectable.value_or(0)) memory.counters[kUncorrectableCounter] = count;
    if (health->repair_failed) memory.counters[kFailedRepairCounter] = 1;
  }
}

}  // namespace gpuready
