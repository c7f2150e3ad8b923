#include "repair/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "base/child.hpp"
#include "base/deadline.hpp"
#include "base/format.hpp"
#include "repair/journal_format.hpp"

namespace gpuready {
namespace {

std::string journal_path(const std::string& folder) { return folder + "/journal.json"; }

void run_reloads(const Changes& changes, std::vector<Error>& failures) {
  for (const Strings& command : reload_commands(changes)) {
    const ChildResult child = run_child({.argv = command, .timeout = 4 * time_limit()});
    if (child.succeeded()) continue;
    failures.push_back({trim(format("`{}` {} {}", shell_join(command), child.describe(), child.err))});
  }
}

}  // namespace

Result<Changes> read_journal(const std::string& folder) {
  const auto text = read_regular_file(journal_path(folder));
  if (!text) return text.error().absent() ? Result<Changes>(Changes{}) : text.error();
  auto changes = journal_from_json(*text);
  if (!changes) return Error{format("{}: {}", journal_path(folder), changes.error().message)};
  return changes;
}

Journal::Journal(std::string folder, FileDescriptor lock, Changes changes)
    : folder_(std::move(folder)), lock_(std::move(lock)), changes_(std::move(changes)) {}

Result<Journal> Journal::open(const std::string& folder) {
  if (const Status made = make_directories(folder); !made) return made.error();
  FileDescriptor lock(::open((folder + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock) return system_error(folder, errno);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) return Error{"another gpuready fix is running"};
  auto changes = read_journal(folder);
  if (!changes) return changes.error();
  for (const Change& change : *changes) remove_drafts_beside(change.path);
  return Journal(folder, std::move(lock), std::move(*changes));
}

Status Journal::save() const {
  const std::string path = journal_path(folder_);
  if (!changes_.empty()) return replace_file(path, journal_to_json(changes_), 0600);
  return ::unlink(path.c_str()) == 0 || errno == ENOENT ? Status(Done{}) : system_error(path, errno);
}

Result<std::vector<Error>> Journal::apply(const Changes& changes) {
  const Changes earlier = changes_;
  for (const Change& change : changes) add_once(changes_, change);
  if (const Status saved = save(); !saved) return saved.error();

  std::vector<Error> failures;
  for (const Change& change : changes) {
    const Status applied = apply_change(change);
    if (applied) continue;
    failures.push_back(applied.error());
    // An interrupted run may have made it before it began to fail, so its record stays.
    if (!has(earlier, change)) std::erase(changes_, change);
  }
  run_reloads(changes, failures);
  for (Change& change : changes_) change.finished = change.finished || has(changes, change);
  if (const Status saved = save(); !saved) failures.push_back(saved.error());
  return failures;
}

Result<std::vector<Error>> Journal::revert_all() {
  // A later `fix` must not finish what this undo is taking back.
  if (!std::ranges::all_of(changes_, &Change::finished)) {
    for (Change& change : changes_) change.finished = true;
    if (const Status saved = save(); !saved) return saved.error();
  }

  std::vector<Error> failures;
  Changes kept;
  for (size_t index = changes_.size(); index-- > 0;) {
    const Change& change = changes_[index];
    const Status reverted = revert_change(change);
    if (reverted) continue;
    failures.push_back(reverted.error());
    kept.insert(kept.begin(), change);
  }
  run_reloads(changes_, failures);
  changes_ = std::move(kept);
  if (const Status saved = save(); !saved) failures.push_back(saved.error());
  return failures;
}

}  // namespace gpuready
