#pragma once

#include "base/files.hpp"
#include "repair/change.hpp"

namespace gpuready {

// Apart from the service's state, which another account may own: root obeys this file.
inline constexpr const char* kJournalFolder = "/var/lib/gpuready-fix";

// What `fix` has changed, oldest first. Nothing if there is no journal.
Result<Changes> read_journal(const std::string& folder);

// The only way in which the machine is changed. A change is on disk here before it is made, and is struck out only
// after it was reverted and the system was told, so a kill at any point loses nothing.
class Journal {
 public:
  // Fails while another process has it open.
  static Result<Journal> open(const std::string& folder);

  // Applying and undoing go on past a failed step and return the failures. Both fail if they changed nothing.
  Result<std::vector<Error>> apply(const Changes& changes);
  Result<std::vector<Error>> revert_all();

 private:
  Journal(std::string folder, FileDescriptor lock, Changes changes);
  [[nodiscard]] Status save() const;

  std::string folder_;
  FileDescriptor lock_;
  Changes changes_;
};

}  // namespace gpuready
