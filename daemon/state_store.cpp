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
#include "model/state_json.hpp"
#include "probe/state_file.hpp"
#include "queries/state_merge.hpp"
#include "rules/health/unexamined.hpp"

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

}  // namespace

RememberedFault doubt_about_state(const std::string& why, const Moment& noticed) {
  return {utc_timestamp(noticed.since_1970), noticed.since_boot, state_unreadable(why), Lasts::UntilCleared};
}

Result<std::string> writable_state_folder(const std::string& chosen) {
  if (!chosen.empty()) return make_writable(chosen);
  auto system = make_writable(kSystemStateFolder);
  const std::string own = user_state_folder();
  return system || own.empty() ? system : make_writable(own);
}

Status save_state(const std::string& folder, const Snapshot& machine, const HealthState& more) {
  const FileDescriptor lock = lock_folder(folder);
  const std::string path = state_path(folder);
  auto state = load_state(folder, machine);
  if (!state) {
    if (state.error().code != EBADMSG || ::rename(path.c_str(), (path + ".damaged").c_str()) != 0) return state.error();
    state = HealthState{.faults = {doubt_about_state(state.error().message, {.since_1970 = std::time(nullptr)})}};
  }
  merge_state(more, *state);
  const std::string after = state_to_json(*state, machine.system.boot_id.text);
  return after == read_regular_file(path).value_or("") ? Status(Done{}) : replace_file(path, after);
}

Status save_state_as_owner(const std::string& folder, const Snapshot& machine, const HealthState& more) {
  struct stat status{};
  if (::geteuid() != 0 || ::stat(folder.c_str(), &status) != 0 || status.st_uid == 0)
    return save_state(folder, machine, more);
  const auto save = [&] {
    return become({status.st_uid, status.st_gid}) ? save_state(folder, machine, more) : system_error(folder, errno);
  };
  return std::async(std::launch::async, save).get();
}

bool same_state(const HealthState& left, const HealthState& right) {
  return state_to_json(left, "") == state_to_json(right, "");
}

}  // namespace gpuready
