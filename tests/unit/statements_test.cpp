#include "formats/statements.hpp"

#include <gmock/gmock.h>

#include <random>

#include "udev/rule_files.hpp"

namespace gpuready {
namespace {

bool stands_alone(const std::string& script) {
  const auto statements = statements_of(Syntax::Shell, script);
  return std::ranges::any_of(statements, [](const Statement& one) { return one.text == "A=1" && one.standalone; });
}

TEST(ShellStatements, ALineInsideAnythingDoesNotStandAlone) {
  for (const char* script :
       {"if x; then\nA=1\nfi", "f() {\nA=1\n}", "function f {\nA=1\n}", "x &&\n# why\nA=1", "x \\\nA=1", "(\nA=1\n)",
        "cat <<E\nA=1\nE\n", "echo 'a\nA=1\n'", "B=$(\nA=1\n)", "case $x in\na)\nA=1\n;;\nesac",
        "while\nA=1\ndo x; done", "for x in 1\ndo\nA=1\ndone", "A=1\nif x; then", "A=1\necho \"", "fi\nA=1"}) {
    EXPECT_FALSE(stands_alone(script)) << script;
  }
}

TEST(ShellStatements, ALineAfterAWholeBlockDoes) {
  for (const char* before : {"", "\xEF\xBB\xBF", "if x; then y; fi\n", "echo if do {} # it's\n", "f() { x; }\n",
                             "cat <<-'E'\n\tif\n\tE\n", "case $x in\n(a) y;;\nb|c) z;;\nesac\n",
                             "while read -r x; do y; done < f\n", "x || y\r\n", "B=\"${#x} $(y)\"\n"}) {
    EXPECT_TRUE(stands_alone(std::string(before) + "A=1\n")) << before;
  }
}

TEST(UdevRules, OnlyARuleThatSurelyClosesOnlyGpusCanGo) {
  const auto rivals = [](const std::string& rule) {
    Node node{.path = "/dev/kfd", .kind = NodeKind::Kfd};
    add_udev_rules("/etc/udev/rules.d/99-site.rules", rule, node);
    Strings texts;
    for (const RivalRule& rival : node.rival_rules) texts.push_back(rival.text);
    return texts;
  };
  EXPECT_EQ(rivals("KERNEL==\"kfd\", \\\r\n  MODE=\"0600\"\n"), Strings{"KERNEL==\"kfd\", \\\nMODE=\"0600\""});
  for (const char* shared : {R"(KERNEL=="tty*|kfd", MODE="0600")", R"(KERNEL=="kfd", MODE="0600", RUN+="/bin/x")",
                             R"(KERNEL=="kfd", ENV{A}=="1", MODE="0600")", R"(MODE="0600")",
                             R"(KERNEL=="kfd", OWNER="miner", MODE="0600")"}) {
    EXPECT_EQ(rivals(shared), Strings{""}) << shared;
  }
  for (const char* harmless : {R"(KERNEL=="kfd2", MODE="0600")", R"(KERNEL=="kfd", MODE="0660")",
                               R"(ACTION=="remove", KERNEL=="kfd", MODE="0600")", R"(ATTRS{a}=="b", MODE="0600")"}) {
    EXPECT_EQ(rivals(harmless), Strings{}) << harmless;
  }
}

TEST(BytesInJson, AnyBytesComeBack) {
  std::mt19937 random(23);
  const Strings pieces{"a", "\xC3\xA9", "\xE9", "\xF4\x8F\xBA\x80", "\xED\xA0\x80", "\xF4", "\x80"};
  for (int round = 0; round < 500; ++round) {
    std::string bytes;
    for (size_t left = random() % 8; left > 0; --left) bytes += pieces[random() % pieces.size()];
    const std::string text = bytes_as_utf8(bytes);
    EXPECT_EQ(printable(text), text);
    EXPECT_EQ(bytes_from_utf8(text), bytes);
  }
  EXPECT_EQ(bytes_as_utf8("caf\xC3\xA9"), "caf\xC3\xA9");
}

}  // namespace
}  // namespace gpuready
