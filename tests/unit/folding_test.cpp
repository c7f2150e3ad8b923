#include "checkup/folding.hpp"

#include <gmock/gmock.h>

#include <random>

#include "checkup/checkup.hpp"
#include "rules/topic.hpp"

namespace gpuready {
namespace {

TEST(Folding, ACauseTakesOnlyItsOwnGpusFromAnEffect) {
  const Findings folded =
      fold({{.id = id::kSmokeFailed, .gpus = {"a", "b"}}, {.id = id::kDeviceRootOnly, .gpus = {"a"}}});
  ASSERT_EQ(folded.size(), 2U);
  EXPECT_EQ(folded[0].folded, FindingIds{id::kSmokeFailed});
  EXPECT_EQ(folded[1].gpus, Strings{"b"});
}

TEST(Folding, AnOpenClFaultDoesNotExplainAHipFailure) {
  EXPECT_EQ(fold({{.id = id::kIcdLibraryMissing, .runtimes = {Api::OpenCl}},
                  {.id = id::kSmokeFailed, .gpus = {"a"}, .runtimes = {Api::Hip}}})
                .size(),
            2U);
}

TEST(Folding, NeverLosesAFindingNorTheLastError) {
  std::mt19937 random(11);
  for (int round = 0; round < 500; ++round) {
    Findings raised(1 + random() % 8);
    for (Finding& finding : raised) {
      finding.id = all_pages()[random() % all_pages().size()]->id;
      finding.severity = static_cast<Severity>(random() % 3);
      finding.gpus = std::vector<Strings>{{}, {"a"}, {"b"}, {"a", "b"}}[random() % 4];
    }
    const Findings folded = fold(raised);
    FindingIds shown;
    for (const Finding& finding : folded) {
      shown.push_back(finding.id);
      append(shown, finding.folded);
    }
    for (const Finding& finding : raised) EXPECT_TRUE(has(shown, finding.id)) << round;
    EXPECT_EQ(has_error(folded), has_error(raised)) << round;
  }
}

}  // namespace
}  // namespace gpuready
