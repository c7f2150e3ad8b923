#include <gmock/gmock.h>

#include <zlib.h>

#include "base/files.hpp"
#include "base/format.hpp"
#include "probe/sections/drivers/parsers.hpp"

namespace gpuready {
namespace {

std::string gzipped(const std::string& text) {
  const TemporaryDirectory folder;
  const std::string path = folder.path() + "/text.gz";
  gzFile file = gzopen(path.c_str(), "wb1");
  gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
  gzclose(file);
  return read_file(path).value_or("");
}

TEST(Modprobe, JoinsContinuedLinesAndTakesDashesForUnderscores) {
  const auto found = parse_modprobe("f", "# blacklist amdgpu\nblacklist pcspkr\noptions vfio-pci \\\n ids=1002:73bf\n");
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].number, 3);
  EXPECT_EQ(found[0].module, "vfio_pci");
  EXPECT_EQ(found[0].arguments, Strings{"ids=1002:73bf"});
}

TEST(Modprobe, KeepsABoundedNumberOfLines) {
  EXPECT_EQ(parse_modprobe("f", join(Strings(1000, "blacklist amdgpu"), "\n")).size(), kModprobeLineLimit);
}

TEST(KernelConfig, AnOptionIsNotTakenForALongerOne) {
  const StringMap options = parse_kernel_config("CONFIG_DRM_AMDGPU=m\r\nCONFIG_HSA_AMD_SVM=y\r\n");
  EXPECT_EQ(lookup(options, "CONFIG_DRM_AMDGPU"), "m");
  EXPECT_EQ(lookup(options, "CONFIG_HSA_AMD"), "n");
  EXPECT_TRUE(parse_kernel_config("not a configuration").empty());
}

TEST(KernelConfig, RefusesWhatIsCutShortOrExpandsTooFar) {
  const std::string packed = gzipped("CONFIG_HSA_AMD=y\n");
  EXPECT_EQ(gunzip(packed), "CONFIG_HSA_AMD=y\n");
  EXPECT_EQ(gunzip(packed.substr(0, packed.size() - 5)), std::nullopt);
  EXPECT_EQ(gunzip(gzipped(std::string(kDefaultFileLimit + 1, 'x'))), std::nullopt);
}

TEST(PciResource, TellsAWipedBarFromAnUnusedOne) {
  const std::string wide = "0x6000000000 0x67ffffffff 0x14220c\n";
  const std::string none = "0x0 0x0 0x0\n";
  const std::string unassigned_rom = "0x0 0x1ffff 0x20046200\n";
  EXPECT_TRUE(unassigned_bars(wide + none + wide + none + none + none + unassigned_rom, true).empty());
  EXPECT_EQ(unassigned_bars(none + none + wide, true), Strings{"BAR 0: 0x0 0x0 0x0"});
  EXPECT_EQ(unassigned_bars(wide + none + none, true), Strings{"BAR 2: 0x0 0x0 0x0"});
  EXPECT_TRUE(unassigned_bars(none + none + wide, false).empty());
}

TEST(Profiles, OnlyALineThatDoesNothingElseIsQuoted) {
  Strings found;
  for (const VariableOrigin& origin : find_assignments(
           "f", "# MASK=1\nMASK_2=1\necho MASK=1\n export MASK=1\r\nexport MASK=1 KEY=secret\nset -gx MASK 1\nMASK=2",
           {{"MASK", "1"}})) {
    found.push_back(format("{}:{}", origin.number, origin.text));
  }
  EXPECT_EQ(found, (Strings{"4:export MASK=1", "5:", "6:"}));
}

}  // namespace
}  // namespace gpuready
