#include <gmock/gmock.h>

#include "base/format.hpp"
#include "daemon/brake.hpp"
#include "daemon/hang_count.hpp"
#include "daemon/history.hpp"
#include "daemon/slurm.hpp"
#include "probe/sections/health/jobs.hpp"
#include "queries/state_carry.hpp"
#include "queries/state_merge.hpp"
#include "tests/unit/simulated_node.hpp"

namespace gpuready {
namespace {

TEST(Brake, HoldsOverAFifthAndOverThreeWithinTheWindow) {
  const auto holds = [](const BrakeCount& count) { return count.holds_back({}); };
  EXPECT_FALSE(holds({.fleet = 200, .struck = 40, .struck_lately = 40}));
  EXPECT_TRUE(holds({.fleet = 200, .struck = 41, .struck_lately = 41}));
  EXPECT_FALSE(holds({.fleet = 4, .struck = 3, .struck_lately = 3}));
  EXPECT_TRUE(holds({.fleet = 4, .struck = 4, .struck_lately = 4}));
  EXPECT_FALSE(holds({.fleet = 200, .struck = 90, .struck_lately = 2}));
  EXPECT_TRUE(holds({.fleet = 200, .struck = 90, .engaged = true}));
  EXPECT_FALSE(holds({.fleet = 200, .struck = 40, .engaged = true}));
}

TEST(History, AStormOnOneCardPushesOutNeitherItsFaultsNorAnotherCardsEvents) {
  ServiceEvents events = {{.kind = ServiceEventKind::Raised, .text = "fault", .uuids = {"GPU-1"}},
                          {.kind = ServiceEventKind::KernelLog, .text = "other", .uuids = {"GPU-2"}}};
  events.insert(events.end(), 5000, {.kind = ServiceEventKind::KernelLog, .uuids = {"GPU-1"}});
  drop_old_events(events);
  ASSERT_EQ(events.size(), 52);
  EXPECT_EQ(events[0].text + events[1].text, "faultother");
  for (int card = 0; card < 2000; ++card) events.push_back({.uuids = {format("GPU-{}", card)}});
  drop_old_events(events);
  EXPECT_EQ(events.size(), 900);
  EXPECT_EQ(events[0].text, "fault");
}

TEST(Hangs, TenResetsInAnHourAreTooManyAndTenInAYearAreNot) {
  constexpr uint64_t kHour = 3'600'000'000;
  constexpr uint64_t kYear = kHour * 24 * 365;
  for (const uint64_t span : {kHour, kYear}) {
    Snapshot machine{.kernel_log = {.readable = true}};
    for (const char* text : {"amdgpu: GPU reset begin!", "amdgpu: GPU reset(9) succeeded!"}) {
      machine.kernel_log.events.push_back(
          {.card = "a", .text = text, .microseconds = kYear, .count = 10, .first_microseconds = kYear - span});
    }
    CardRecord record;
    const Moment now{.since_boot = kYear, .since_1970 = 1'800'000'000};
    EXPECT_EQ(count_hangs(machine, "a", {}, now, record).has_value(), span == kHour);
    EXPECT_FALSE(count_hangs(machine, "a", {}, now, record));
  }
}

// Each set of cards is a new boot's, or with `same_boot`, what the driver shows a little later.
Strings faults_after(SimulatedNode& node, std::vector<SimulatedCard> cards, bool same_boot = false) {
  if (!same_boot) node.reboot();
  node.cards = std::move(cards);
  node.check();
  node.check();
  return node.health().ids;
}

TEST(Memory, AReplacedCardBringsItsWrongAnswerBackWithIt) {
  SimulatedNode node({});
  EXPECT_EQ(faults_after(node, {{"GPU-1", "a", true, KernelBehaviour::IsWrong}}), Strings{"smoke-wrong-result"});
  EXPECT_EQ(faults_after(node, {{"GPU-2", "a"}}), Strings{});
  EXPECT_EQ(faults_after(node, {{"GPU-1", "a"}}, true), Strings{"smoke-wrong-result"});
  EXPECT_EQ(faults_after(node, {{"GPU-1", "b"}}), Strings{"smoke-wrong-result"});
  EXPECT_EQ(node.health().gpus, Strings{"b"});
}

TEST(Memory, ACardThatTellsItsUuidLateAtANewAddressIsNotLost) {
  for (const uint64_t errors : {0, 1}) {
    SimulatedNode node({});
    EXPECT_EQ(faults_after(node, {{.uuid = "GPU-1", .address = "a", .ecc_errors = errors}}).size(), errors);
    faults_after(node, {{"", "b"}});
    EXPECT_EQ(faults_after(node, {{"GPU-1", "b"}}, true), Strings{});
  }
}

TEST(Memory, ATwinWithNoUuidDoesNotPassForTheFaultyCardThatIsGone) {
  SimulatedNode node({});
  faults_after(node, {{.address = "a", .ecc_errors = 1}, {"", "b"}});
  EXPECT_EQ(faults_after(node, {{"", "a"}}), Strings{"gpu-lost"});
}

TEST(Memory, AClearEndsTheFaultInAnotherAccountsFileAfterARebootToo) {
  const RememberedFault fault{"2026-01-02T00:00:00Z", 5, {.gpus = {"a"}}, Lasts::UntilCleared};
  const auto stands_with = [&](const HealthState& users, const HealthState& roots) {
    HealthState state = after_reboot(users);
    merge_state(after_reboot(roots), state);
    return !state.faults.empty();
  };
  const std::map<std::string, CardMemory> cleared = {{"a", {.cleared_on = "2026-01-03T00:00:00Z", .seen = true}}};
  EXPECT_FALSE(stands_with({.faults = {fault}}, {.cards = cleared}));
  EXPECT_TRUE(stands_with({}, {.faults = {fault}, .cards = cleared})) << "the clock was set back after the clear";
}

TEST(Jobs, EachKindOfCgroupNamesItsJobOrPod) {
  const std::string uid = "0b5c8a1e-1111-2222-3333-444455556666";
  EXPECT_EQ(parse_job_cgroup("4:devices:/slurm_n1/uid_1000/job_77/step_0\n").slurm_job, "77");
  EXPECT_EQ(parse_job_cgroup("0::/system.slice/slurmstepd.scope/job_78/step_batch/user/task_0").slurm_job, "78");
  EXPECT_EQ(parse_job_cgroup("0::/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0").slurm_job, "sEKNKTV3WPV500");
  EXPECT_EQ(parse_job_cgroup("0::/kubepods/besteffort/pod" + uid + "/abc").pod_uid, uid);
  EXPECT_EQ(parse_job_cgroup("0::/../kubepods-burstable-pod" + replace_all(uid, "-", "_") + ".slice/x").pod_uid, uid);
  const JobCgroup none = parse_job_cgroup("0::/user.slice/job_3/libpod-0b5c8a1e111122223333444455556666aaaa.scope");
  EXPECT_EQ(none.slurm_job + none.pod_uid, "");
}

TEST(Slurm, AJobsGpusAreNeverFewerThanItMayHave) {
  const std::vector<Gpu> cards = {{.id = "a", .uuid = {"GPU-a"}, .vendor_node = "/dev/nvidia1"},
                                  {.id = "b", .vendor_node = "/dev/nvidia0"},
                                  {.id = "c", .vendor_node = "/dev/nvidia2"}};
  const auto of = [&](const StringMap& variables, size_t in_gres) {
    return job_gpus(variables, {.gpu_count = in_gres}, {cards.data(), &cards[1], &cards[2]});
  };
  EXPECT_EQ(of({{"SLURM_JOB_GPUS", "2"}}, 3), "c");
  EXPECT_EQ(of({{"SLURM_JOB_GPUS", "0"}}, 3), "b,a");
  EXPECT_EQ(of({{"SLURM_JOB_GPUS", "0"}, {"CUDA_VISIBLE_DEVICES", "GPU-a"}}, 3), "GPU-a");
  EXPECT_EQ(of({{"SLURM_JOB_GPUS", "0"}}, 2), "");
  EXPECT_EQ(of({{"SLURM_JOB_GPUS", "5"}}, 0), "");
}

TEST(Slurm, NodesGiveTheirGpusAndTheTimeOfTheirReason) {
  const auto nodes = parse_slurm_nodes(
      "NodeName=a Arch=x86_64\n   Gres=gpu:a100:4(S:0,1),nic:1,gpu:2\n   State=IDLE+DRAIN\n"
      "   Reason=gpuready: gpu-hang [root@2026-01-01T00:00:00]\n\nNodeName=b\n   Gres=gpumem:9\n   State=IDLE\n");
  ASSERT_EQ(nodes.size(), 2);
  EXPECT_TRUE(nodes[0].drained_by_us() && nodes[0].since);
  EXPECT_EQ(nodes[0].reason, "gpuready: gpu-hang");
  EXPECT_EQ(nodes[0].gpu_count, 6);
  EXPECT_FALSE(nodes[1].drained || nodes[1].offers_gpus);
}

}  // namespace
}  // namespace gpuready
