#include <gmock/gmock.h>

#include "base/files.hpp"
#include "checkup/checkup.hpp"
#include "model/json.hpp"

namespace gpuready {
namespace {

// A later release may add fields, so the stored lines need only come back in their order.
std::optional<std::string> first_line_lost(const std::string& stored, const std::string& rewritten) {
  const auto bare = [](const std::string& line) { return line.substr(0, line.find_last_not_of(',') + 1); };
  const Strings kept = lines(rewritten);
  auto next = kept.begin();
  for (const std::string& line : lines(stored)) {
    next = std::find_if(next, kept.end(), [&](const std::string& other) { return bare(other) == bare(line); });
    if (next++ == kept.end()) return line;
  }
  return std::nullopt;
}

TEST(StoredSnapshots, OpenWhole) {
  const Strings paths = glob_paths(glob_escape(GPUREADY_SOURCE_DIR) + "/tests/stored/snapshot-*.json");
  ASSERT_FALSE(paths.empty());
  for (const std::string& path : paths) {
    const std::string stored = read_file(path, kSnapshotSizeLimit).value_or("");
    const auto snapshot = snapshot_from_json(stored);
    ASSERT_TRUE(snapshot) << path << ": " << snapshot.error().message;
    EXPECT_EQ(first_line_lost(stored, snapshot_to_json(*snapshot)), std::nullopt) << path;
  }
}

// Each text of a stored snapshot in turn gets a name that no release has.
TEST(StoredSnapshots, AValueFromALaterReleaseSpoilsOneField) {
  const Strings stored = lines(read_file(GPUREADY_SOURCE_DIR "/tests/stored/snapshot-1.json").value_or(""));
  int enums = 0;
  for (size_t changed = 0; changed < stored.size(); ++changed) {
    const size_t value = stored[changed].find(": \"");
    if (value == std::string::npos) continue;
    Strings later = stored;
    later[changed].replace(value, later[changed].rfind('"') - value, ": \"from-later");
    const auto snapshot = snapshot_from_json(join(later, "\n"));
    ASSERT_TRUE(snapshot) << later[changed] << snapshot.error().message;
    if (snapshot->checked("snapshot values")) continue;
    ++enums;
    EXPECT_EQ(name_of(judge(*snapshot).verdict), "ready") << later[changed];
  }
  EXPECT_GT(enums, 20);
}

}  // namespace
}  // namespace gpuready
