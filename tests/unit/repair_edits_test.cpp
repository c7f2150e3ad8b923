// Seeded properties of what `fix` writes: each edit is undone to the byte.

#include <gmock/gmock.h>

#include <random>

#include "repair/group_file.hpp"
#include "repair/journal_format.hpp"
#include "repair/line_edits.hpp"

namespace gpuready {
namespace {

std::string shuffled_file(std::mt19937& random, const Strings& possible_lines) {
  std::string text;
  const char* ending = random() % 4 == 0 ? "\r\n" : "\n";
  for (const std::string& line : possible_lines) {
    if (random() % 2 == 0) text.insert(random() % 2 == 0 ? 0 : text.size(), line + ending);
  }
  if (random() % 3 == 0 && !text.empty()) text.pop_back();
  return text;
}

TEST(RepairEdits, JoiningANewOrOldGroupIsUndoneExactly) {
  std::mt19937 random(3);
  const Strings entries{"render:x:109:", "render:x:109:annabel", "render:x:109:a,b"};
  for (int round = 0; round < 500; ++round) {
    const std::string before =
        shuffled_file(random, {"root:x:0:", "", "prerender:x:7:ann", "+:::", entries[random() % entries.size()]});
    const bool is_new = !lists_group(before, "render");
    const std::string joined = with_member(is_new ? with_group(before, entries[0]) : before, "render", "ann");
    EXPECT_NE(joined, before);
    EXPECT_EQ(with_member(joined, "render", "ann"), joined);
    const std::string left = without_member(joined, "render", "ann");
    EXPECT_EQ(is_new ? without_group(left, entries[0]) : left, before);
  }
}

TEST(RepairEdits, DisablingALineIsUndoneExactly) {
  std::mt19937 random(5);
  const std::string line = "blacklist amdgpu";
  for (int round = 0; round < 500; ++round) {
    const std::string before = shuffled_file(random, {line, "\t" + line + " ", "# " + line, line + "2", "", "\xff"});
    const Strings rows = lines(before);
    for (int number = 1; number <= std::ssize(rows); ++number) {
      const auto disabled = with_statement_disabled(before, number, line);
      ASSERT_EQ(disabled.has_value(), trim(rows[number - 1]) == line);
      if (!disabled) continue;
      Strings others = lines(*disabled);
      EXPECT_THAT(others[number - 1], testing::StartsWith("#"));
      others[number - 1] = rows[number - 1];
      EXPECT_EQ(others, rows);
      EXPECT_EQ(with_statement_disabled(*disabled, number, line), disabled);
      EXPECT_EQ(with_statement_enabled(*disabled, line), before);
    }
  }
}

TEST(RepairEdits, TheJournalKeepsAnyBytes) {
  std::mt19937 random(9);
  std::string bytes(2000, ' ');
  for (char& byte : bytes) byte = static_cast<char>(random());
  const Changes changes{{.path = "/etc/caf\xe9%41", .text = bytes, .before = ""}, {.path = "/etc/new"}};
  EXPECT_EQ(journal_from_json(journal_to_json(changes)).value_or({}), changes);
}

}  // namespace
}  // namespace gpuready
