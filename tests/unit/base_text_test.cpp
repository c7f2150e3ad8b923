#include <gmock/gmock.h>

#include <random>

#include "base/child.hpp"
#include "base/encoding.hpp"
#include "base/text.hpp"
#include "base/version.hpp"

namespace gpuready {
namespace {

using testing::ElementsAre;

TEST(Text, LinesDropTheByteOrderMarkAndCarriageReturns) {
  EXPECT_THAT(lines("\xEF\xBB\xBFone\r\n\r\ntwo\r\n"), ElementsAre("one", "", "two"));
}

TEST(Text, PrintableEscapesControlsAndKeepsLetters) {
  EXPECT_EQ(printable("a\x1b[2J\xff\xc2\x9b gr\xc3\xbcn"), "a\\x1b[2J\\xff\\xc2\\x9b gr\xc3\xbcn");
}

TEST(Text, ListedNamesAFewAndCountsTheRest) {
  EXPECT_EQ(listed({"a", "b", "c"}), "a, b and c");
  EXPECT_EQ(listed({"a", "b", "c", "d"}, 3), "a, b and 2 more");
}

TEST(Text, NaturalOrderComparesNumbers) {
  EXPECT_TRUE(natural_less("node2", "node10"));
  EXPECT_FALSE(natural_less("node10", "node10"));
}

TEST(Text, AShellReadsEveryQuotedWordBack) {
  std::mt19937 random(7);
  Strings command{"printf", "%s\\0"};
  std::string expected;
  for (int i = 0; i < 300; ++i) {
    std::string word(random() % 8, ' ');
    for (char& letter : word)
      letter = i % 2 == 0 ? "a' \"$`\\!*~"[random() % 10] : static_cast<char>(1 + random() % 255);
    command.push_back(word);
    expected += word + '\0';
  }
  EXPECT_EQ(run_child({.argv = {"bash", "-c", shell_join(command)}}).out, expected);
}

TEST(Version, ComparesPartsAsNumbers) {
  EXPECT_LT(Version("rocm-7.2"), Version("7.14"));
  EXPECT_EQ(Version("6.1.0-13-amd64"), Version("6.1"));
  EXPECT_FALSE(Version("unknown").known());
}

TEST(Text, ComesAsUtf8HoweverItWasSaved) {
  using namespace std::string_view_literals;
  const std::string_view plain = "a\xC3\xBC\xF0\x9F\x98\x80";
  for (const std::string_view saved :
       {plain, "\xEF\xBB\xBF\x61\xC3\xBC\xF0\x9F\x98\x80"sv, "\xFF\xFE\x61\0\xFC\0\x3D\xD8\0\xDE"sv,
        "\xFE\xFF\0\x61\0\xFC\xD8\x3D\xDE\0"sv}) {
    EXPECT_EQ(as_utf8(saved), plain);
  }
}

}  // namespace
}  // namespace gpuready
