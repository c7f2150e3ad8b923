#include <gmock/gmock.h>

#include "formats/document.hpp"

namespace gpuready {
namespace {

TEST(Toml, AnArrayOfSeveralLinesIsReadHoweverTheFileIsSaved) {
  const std::string clean = "[engine]\ncdi_spec_dirs = [\n  \"/etc/cdi\",  # first\n  '/srv/cdi',\n]\nremote = true\n";
  std::string utf16 = "\xff\xfe";
  for (const char letter : clean) utf16 += {letter, '\0'};
  for (const std::string& text : {clean, "\xef\xbb\xbf" + replace_all(clean, "\n", "\r\n"), utf16}) {
    const auto settings = read_toml_document(text);
    ASSERT_TRUE(settings) << settings.error().message;
    EXPECT_THAT((*settings)["engine"]["cdi_spec_dirs"].texts(), testing::ElementsAre("/etc/cdi", "/srv/cdi"));
    EXPECT_TRUE((*settings)["engine"]["remote"].is_true());
  }
}

TEST(Toml, AnErrorNamesItsLine) {
  for (const char* text : {"[engine]\nruntime = crun\n", "[engine]\né = 1\n", "\n[=]\n"}) {
    const auto settings = read_toml_document(text);
    ASSERT_FALSE(settings);
    EXPECT_THAT(settings.error().message, testing::StartsWith("line 2: "));
  }
}

}  // namespace
}  // namespace gpuready
