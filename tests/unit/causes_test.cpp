#include "rules/causes.hpp"

#include <gmock/gmock.h>

#include <random>

#include "checkup/checkup.hpp"
#include "checkup/folding.hpp"
#include "rules/topic.hpp"

namespace gpuready {
namespace {

Strings shown_ids(const Findings& findings) {
  Strings ids;
  for (const Finding& finding : findings) ids.push_back(name_of(finding.severity) + ' ' + name_of(finding.id));
  return ids;
}

TEST(Causes, NoTwoIdsTie) {
  for (size_t rank = 0; rank < all_traits().size(); ++rank) {
    EXPECT_EQ(rank_of(all_traits()[rank].id), rank) << name_of(all_traits()[rank].id);
  }
}

// So there is no cycle.
TEST(Causes, EachRanksAboveItsEffects) {
  for (const FindingTraits& effect : all_traits()) {
    for (const FindingId& cause : effect.causes.ids) {
      EXPECT_LT(rank_of(cause), rank_of(effect.id)) << name_of(cause) << " causes " << name_of(effect.id);
    }
  }
}

TEST(Causes, EachIdHasOnePage) {
  EXPECT_EQ(all_pages().size(), all_traits().size());
  for (const FindingTraits& traits : all_traits()) EXPECT_NE(find_page(traits.id), nullptr) << name_of(traits.id);
}

TEST(Causes, AFindingFoldsOnlyUnderOneThatItsRowNames) {
  for (const FindingTraits& one : all_traits()) {
    for (const FindingTraits& other : all_traits()) {
      if (rank_of(one.id) >= rank_of(other.id)) continue;
      EXPECT_EQ(fold({{.id = other.id}, {.id = one.id}}).size() == 1, has(other.causes.ids, one.id))
          << name_of(other.id) << " under " << name_of(one.id);
    }
  }
}

TEST(Causes, ACardThatIsMissingDoesNotExplainAnothersFailure) {
  EXPECT_EQ(fold({{.id = id::kGpuMissing}, {.id = id::kSmokeFailed, .gpus = {"a"}}}).size(), 2U);
}

TEST(Causes, TheOrderOfRaisingChangesNothing) {
  std::mt19937 random(7);
  for (int round = 0; round < 200; ++round) {
    std::vector<FindingTraits> chosen;
    std::ranges::sample(all_traits(), std::back_inserter(chosen), 12, random);
    Findings raised;
    for (const FindingTraits& traits : chosen) {
      raised.push_back({.id = traits.id,
                        .severity = static_cast<Severity>(random() % 2),
                        .basis = static_cast<Basis>(random() % 3)});
    }
    const Strings first = shown_ids(conclude({}, raised).findings);
    std::ranges::shuffle(raised, random);
    EXPECT_EQ(shown_ids(conclude({}, raised).findings), first) << round;
  }
}

TEST(Causes, WhatWasObservedComesBeforeAGuess) {
  EXPECT_THAT(shown_ids(fold({{.id = id::kGpuUnsupported, .basis = Basis::Inferred}, {.id = id::kIcdCrashes}})),
              testing::ElementsAre("error icd-crashes", "error gpu-unsupported"));
}

TEST(Causes, AKnownBadVersionIsAnErrorOnlyWhileAFailureHasNoObservedCause) {
  Findings raised = {{.id = id::kKernelKnownBad, .gpus = {"a"}, .basis = Basis::Suspected},
                     {.id = id::kSmokeCrash, .gpus = {"a"}, .runtimes = {Api::Hip}},
                     {.id = id::kLibraryUnresolved, .gpus = {"a"}, .runtimes = {Api::Vulkan}}};
  EXPECT_THAT(shown_ids(conclude({}, raised).findings), testing::Contains("error kernel-known-bad"));
  raised.back() = {.id = id::kGfxOverrideWrong, .gpus = {"a"}, .runtimes = {Api::Hip}};
  EXPECT_THAT(shown_ids(conclude({}, raised).findings),
              testing::ElementsAre("error gfx-override-wrong", "warning kernel-known-bad"));
}

}  // namespace
}  // namespace gpuready
