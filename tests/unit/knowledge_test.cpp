#include <gmock/gmock.h>

#include "knowledge/amd_targets.hpp"
#include "knowledge/bad_versions.hpp"
#include "knowledge/log_messages.hpp"
#include "knowledge/vendors.hpp"
#include "knowledge/xids.hpp"

namespace gpuready {
namespace {

template <class Rows>
void expect_dated_sources(const Rows& rows) {
  for (const auto& row : rows) EXPECT_THAT(cite(row.source), testing::MatchesRegex(R"(.+ \(20[0-9]{2}(-[0-9]{2})?\))"));
}

TEST(Knowledge, RowsHaveASourceAndADate) {
  expect_dated_sources(amd_targets());
  for (const AmdTarget& target : amd_targets()) expect_dated_sources(target.chips);
  expect_dated_sources(bad_kernels());
  expect_dated_sources(bad_firmware());
  expect_dated_sources(bad_rocm_pairs());
  expect_dated_sources(log_messages());
  expect_dated_sources(xids());
}

TEST(Knowledge, TargetsAreUniqueAndNameOnlyEachOther) {
  for (const AmdTarget& target : amd_targets()) {
    EXPECT_EQ(&amd_target(target.name), &target) << target.name;
    EXPECT_EQ(target_of_elf_machine(target.elf_machine), target.name);
    const Overrides overrides = target.overrides.value_or(Overrides{});
    for (const std::string_view list : {overrides.safe, overrides.risky}) {
      for (const std::string& other : words(list)) EXPECT_EQ(amd_target(other).name, other);
    }
  }
}

TEST(Knowledge, TheNarrowestRangeOfPciIdsNamesTheChip) {
  const uint32_t amd = vendor_facts(Vendor::Amd).pci_id;
  EXPECT_EQ(find_chip(amd, 0x73f0).value_or(Chip{}).target, "gfx1102");
  EXPECT_EQ(find_chip(amd, 0x73ff).value_or(Chip{}).target, "gfx1032");
  EXPECT_FALSE(find_chip(amd, 0xfff0));
}

TEST(Knowledge, KnownBadKernelsNameAChipOrATarget) {
  Strings names;
  for (const Vendor vendor : {Vendor::Amd, Vendor::Intel, Vendor::Nvidia}) {
    for (uint32_t device = 0; device <= 0xffff; device += 2) {
      const Chip chip = find_chip(vendor_facts(vendor).pci_id, device).value_or(Chip{});
      if (!chip.name.empty()) append(names, {std::string(chip.name), std::string(chip.target)});
    }
  }
  for (const BadKernel& bad : bad_kernels()) EXPECT_TRUE(has(names, bad.chip)) << bad.chip;
}

}  // namespace
}  // namespace gpuready
