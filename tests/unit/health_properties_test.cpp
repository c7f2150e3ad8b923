// Seeded properties of the service's verdict.

#include <gmock/gmock.h>

#include <random>

#include "checkup/checkup.hpp"
#include "daemon/drain.hpp"
#include "daemon/examination.hpp"
#include "rules/topic.hpp"

namespace gpuready {
namespace {

Snapshot two_radeons() {
  Snapshot machine{.gpus = {{.id = "a", .vendor = Vendor::Amd, .driver = "amdgpu", .kfd_node = 1},
                            {.id = "b", .index = 1, .vendor = Vendor::Amd, .driver = "amdgpu", .kfd_node = 2}}};
  machine.kfd.present = true;
  return machine;
}

Finding random_finding(std::mt19937& random) {
  const std::vector<std::vector<Api>> runtimes{
      {}, {}, {Api::Hip}, {Api::OpenCl}, {Api::Vulkan}, {Api::Hip, Api::OpenCl}};
  return {.id = all_pages()[random() % all_pages().size()]->id,
          .severity = random() % 4 == 0 ? Severity::Warning : Severity::Error,
          .gpus = std::vector<Strings>{{}, {"a"}, {"b"}, {"a", "b"}}[random() % 4],
          .runtimes = runtimes[random() % runtimes.size()]};
}

Health health_with(const Findings& findings, const Policy& policy, const Strings& gpus,
                   const Snapshot& machine = two_radeons()) {
  const Report report = judge(machine, policy, findings);
  const Examination examination{.report = report, .faults = report.faults, .kernel_tried = true};
  return assess(examination, gpus, examination.whole_at);
}

Policy random_policy(std::mt19937& random) {
  Policy policy;
  if (random() % 3 == 0) policy.require_runtimes = {Api::OpenCl};
  if (random() % 3 == 0) policy.expect_gpus = 2 + random() % 2;
  if (random() % 3 == 0) policy.ignore = {name_of(all_pages()[random() % all_pages().size()]->id)};
  return policy;
}

TEST(HealthProperties, FoldingNeverHidesAFault) {
  ASSERT_TRUE(health_with({}, {}, {}).healthy);
  std::mt19937 random(17);
  for (int round = 0; round < 3000; ++round) {
    Findings raised(1 + random() % 4);
    for (Finding& finding : raised) finding = random_finding(random);
    for (const char* gpu : {"a", "b"}) {
      const bool is_stopped = std::ranges::any_of(
          raised, [&](const Finding& finding) { return stops_compute(finding, {}) && concerns(finding, gpu); });
      EXPECT_EQ(health_with(raised, {}, {gpu}).healthy, !is_stopped) << round;
    }
  }
}

TEST(HealthProperties, AnAddedFindingNeverMakesAMachineOrAGpuHealthy) {
  std::mt19937 random(19);
  int unhealthy = 0;
  for (int round = 0; round < 3000; ++round) {
    const Policy policy = random_policy(random);
    Findings raised(random() % 3);
    for (Finding& finding : raised) finding = random_finding(random);
    const Strings gpus = std::vector<Strings>{{}, {"a"}}[random() % 2];
    // A required runtime's own error names its GPUs, where its mere absence concerns them all.
    if (health_with(raised, policy, gpus).healthy || (!gpus.empty() && !policy.require_runtimes.empty())) continue;
    ++unhealthy;
    raised.insert(random() % 2 == 0 ? raised.begin() : raised.end(), random_finding(random));
    EXPECT_FALSE(health_with(raised, policy, gpus).healthy) << round;
  }
  EXPECT_GT(unhealthy, 1000);
}

TEST(Draining, TheMonitorsOwnTroubleIsNoEvidence) {
  const Finding symptom{.id = id::kSmokeFailed, .gpus = {"a"}, .runtimes = {Api::Hip}};
  EXPECT_TRUE(health_with({symptom}, {}, {}).drain);
  EXPECT_TRUE(health_with({symptom, {.id = id::kDeviceNodeMissing}}, {}, {}).drain);
  Snapshot for_jobs = two_radeons();
  for_jobs.subject.kind = SubjectKind::Account;
  for (const FindingId own : {id::kDeviceGroupMissing, id::kVisibleDevicesHideAll}) {
    const Health health = health_with({symptom, {.id = own}}, {}, {});
    EXPECT_TRUE(!health.healthy && !health.drain) << name_of(own);
    EXPECT_TRUE(health_with({symptom, {.id = own}}, {}, {}, for_jobs).drain) << name_of(own);
  }
}

TEST(Draining, AnImageThatReachesNoGpuIsNoEvidence) {
  for (const auto& [stage, drains] : {std::pair(Stage::Load, false), std::pair(Stage::Launch, true)}) {
    Snapshot machine = two_radeons();
    machine.smoke = {{.gpu = "a", .status = SmokeStatus::Failed, .stage = stage, .cause = SmokeCause::Error}};
    Examination examination{.kernel_tried = true, .in_image = true};
    judge_into(examination, machine, {});
    EXPECT_EQ(assess(examination, {}, examination.whole_at).drain, drains);
  }
}

TEST(Tainting, OnlyEvidenceTaintsAndOnlyAResultLifts) {
  const auto changes = [](bool tainted, const Health& health) {
    return node_should_be_tainted(health, true).value_or(tainted) != tainted;
  };
  EXPECT_TRUE(changes(false, {.status = HealthStatus::Unhealthy, .drain = true}));
  EXPECT_EQ(node_should_be_tainted({.drain = true}, false), std::nullopt);
  EXPECT_EQ(node_should_be_tainted({.drain = true, .hard = true}, false), true);
  EXPECT_FALSE(changes(false, {.status = HealthStatus::Unverified}));
  EXPECT_FALSE(changes(false, {.status = HealthStatus::Stale}));
  EXPECT_FALSE(changes(true, {.status = HealthStatus::Stale}));
  EXPECT_FALSE(changes(true, {.healthy = true, .warnings = {"state-unreadable"}}));
  Snapshot awaiting = two_radeons();
  awaiting.gpus.push_back({.id = "c", .index = 2, .vendor = Vendor::Nvidia, .driver = "nouveau"});
  for (const Snapshot& machine : {Snapshot{}, awaiting}) {
    const Health health = health_with({{.id = id::kDriverNotBound}}, {}, {}, machine);
    EXPECT_FALSE(changes(false, health));
    EXPECT_TRUE(changes(true, health));
  }
}

}  // namespace
}  // namespace gpuready
