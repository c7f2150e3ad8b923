#include <gmock/gmock.h>

#include <random>

#include "base/files.hpp"
#include "daemon/kernel_schedule.hpp"
#include "daemon/kubernetes/marks.hpp"
#include "daemon/labels.hpp"
#include "daemon/slurm_drain.hpp"
#include "model/json_codec.hpp"
#include "queries/state_carry.hpp"
#include "queries/state_merge.hpp"
#include "rules/causes.hpp"
#include "rules/state/state.hpp"
#include "rules/topic.hpp"

namespace gpuready {
namespace {

TEST(ServiceState, TheFirstFormatStillOpens) {
  const std::string text = read_file(GPUREADY_SOURCE_DIR "/tests/stored/state-1.json").value_or("");
  const auto stored = state_from_json(text);
  ASSERT_TRUE(stored) << stored.error().message;
  const HealthState* state = &stored->state;
  ASSERT_EQ(state->faults.size(), 1);
  EXPECT_EQ(state->faults[0].finding.id, id::kGpuResetFailed);
  EXPECT_EQ(state->faults[0].card(), "0000:04:00.0");
  EXPECT_FALSE(state->faults[0].finding.fix.empty());
  const CardMemory& cleared = state->cards.at("0000:03:00.0");
  EXPECT_TRUE(cleared.seen && cleared.cleared_at > 0 && cleared.cleared_through);
  EXPECT_EQ(cleared.counters.at("ecc_uncorrectable"), 2);
  EXPECT_EQ(state->faults[0].lasting(), Lasts::UntilReboot);
  const HealthState later = state_for({.system = {.boot_id = {"second-boot"}}}, *stored);
  EXPECT_THAT(later.faults, testing::IsEmpty());
  EXPECT_THAT(later.cards.at("0000:04:00.0").faults_at_reboot, testing::ElementsAre(id::kGpuResetFailed));
  EXPECT_TRUE(is_missed(later.cards.at("0000:04:00.0")));
  EXPECT_EQ(later.cards.at("0000:03:00.0").cleared_at, 0);
}

TEST(ServiceState, AClearEndsOnlyEarlierFaultsWhateverTheOrderOfMerging) {
  std::mt19937 random(11);
  for (int round = 0; round < 300; ++round) {
    const uint64_t noticed_at = 1 + 2 * (random() % 50);
    const uint64_t cleared_at = 2 * (random() % 50);
    std::vector<HealthState> writers(4);
    writers[0].faults = {{"", noticed_at, {.id = id::kGpuLost, .gpus = {"a"}}}};
    writers[1] = writers[0];
    writers[2].cards["a"].cleared_at = cleared_at;
    writers[3].cards["b"].cleared_at = 1000;
    std::ranges::shuffle(writers, random);
    HealthState merged;
    for (const HealthState& writer : writers) merge_state(writer, merged);
    EXPECT_EQ(merged.faults.size(), noticed_at > cleared_at ? 1 : 0);
  }
}

TEST(ServiceState, AKernelEndsAHangOnlyOnceItHasPassedOnEveryPartition) {
  Snapshot machine{
      .gpus = {{.id = "a/0", .pci = "a", .driver = "amdgpu"}, {.id = "a/1", .pci = "a", .driver = "amdgpu"}}};
  machine.kernel_log.events = {{.card = "a", .text = "amdgpu: GPU reset begin!", .sequence = 5}};
  HealthState state;
  remember_passes(machine, {"a/0"}, 9, state);
  remember_passes(machine, {"a/0", "a/1"}, 4, state);
  EXPECT_EQ(state.cards["a"].passed_after, std::nullopt);
  remember_passes(machine, {"a/0", "a/1"}, 9, state);
  EXPECT_EQ(state.cards["a"].passed_after, 5);
}

TEST(ServiceSchedule, AFailedUploadIsExcusedOnlyOnAFullGpu) {
  for (const auto& [used, failures] : {std::pair{5, 1}, {99, 0}}) {
    Snapshot machine{.gpus = {{.id = "a", .driver = "nvidia"}}};
    machine.health.nvml = {{{.card = "a", .memory_used = used, .memory_total = 100, .processes = 1}}};
    KernelSchedule schedule(Seconds(1), Seconds(60), false);
    const SmokeResult row{
        .gpu = "a", .status = SmokeStatus::Failed, .stage = Stage::Upload, .cause = SmokeCause::Error};
    schedule.end({.gpus = {"a"}, .rows = {row}}, machine);
    schedule.apply(machine);
    EXPECT_EQ(machine.smoke.size(), failures);
  }
}

TEST(ServiceSettings, AFileReadsTheSameHoweverItIsSaved) {
  for (const char* text : {"expect-gpus = 8", "\xEF\xBB\xBF\r\n\r\nEXPECT_GPUS=8\r\n", "--expect-gpus\t=\t'8' # All",
                           "; Ours\nGPUREADY_EXPECT_GPUS=\"8\"\n", "# Ours\rexport GPUREADY_EXPECT_GPUS=8\r"}) {
    const auto settings = parse_settings_file(text);
    ASSERT_TRUE(settings) << text;
    EXPECT_THAT(*settings, testing::ElementsAre(testing::FieldsAre(testing::_, "expect-gpus", "8"))) << text;
  }
  EXPECT_THAT(parse_settings_file("\ninterval: 5").error().message, testing::HasSubstr("line 2"));
  EXPECT_THAT(parse_settings_file("a = 'b").error().message, testing::HasSubstr("quotes"));
  EXPECT_EQ(parse_settings_file({"\xFF\xFEi\0=\0x\0", 8}).value_or({}).size(), 1U);
  EXPECT_THAT(parse_settings_file({"i\0", 2}).error().message, testing::HasSubstr("binary"));
}

TEST(ServiceSettings, AnAddressNeedsItsPort) {
  EXPECT_EQ(to_url(*parse_listen_address("[::1]:80"), true), "https://[::1]:80");
  EXPECT_EQ(to_url(*parse_listen_address(":9770"), false), "http://0.0.0.0:9770");
  for (const char* text : {"", "9770", "host:", "::1", "a:0", "a:65536", "http://a:1"}) {
    EXPECT_FALSE(parse_listen_address(text)) << text;
  }
}

TEST(ServiceText, LinesAndLabelsFitWhateverAGpuIsCalled) {
  std::mt19937 random(3);
  const Strings pieces = {"a", "9", " ", "-", ".", "\n", "=", "\xC3\xBC", "\xFF", "\x1B"};
  for (int round = 0; round < 300; ++round) {
    std::string name;
    for (size_t left = random() % 150; left > 0; --left) name += pieces[random() % pieces.size()];
    const std::string line = one_line(name, 80);
    EXPECT_LE(line.size(), 80);
    EXPECT_EQ(printable(line), line);
    for (const std::string& label : lines(feature_labels({.gpus = {{.name = name, .driver = "amdgpu"}}}, {}))) {
      EXPECT_THAT(label, testing::MatchesRegex("[a-z./-]+=[A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?"));
    }
  }
}

TEST(ServiceKubernetes, OtherTaintsStayAndOursFollowsTheHealth) {
  const auto taints = [](const std::string& present, bool healthy) {
    const Json patch = taint_patch(*parse_json(R"({"spec":{"taints":[)" + present + "]}}"), !healthy);
    if (patch.is_null()) return std::string();
    EXPECT_EQ(dump_json(patch.at(0)), R"({"op":"test","path":"/spec/taints","value":[)" + present + "]}");
    return dump_json(patch.at(1));
  };
  const std::string theirs = R"({"key":"theirs"})";
  const std::string both = theirs + R"(,{"key":"gpuready/unhealthy"})";
  EXPECT_EQ(taints(theirs, true), "");
  EXPECT_EQ(taints(both, false), "");
  EXPECT_THAT(taints(theirs, false), testing::AllOf(testing::HasSubstr(theirs), testing::HasSubstr("NoSchedule")));
  EXPECT_THAT(taints(both, true), testing::HasSubstr('[' + theirs + ']'));
}

TEST(DriversVerdict, OutlastsAKernelThatPassesAndEndsWhenCleared) {
  const auto stands_after_a_pass = [](const std::string& xid, bool cleared) {
    Snapshot machine{.gpus = {{.id = "a", .vendor = Vendor::Nvidia, .driver = "nvidia"}}};
    machine.kernel_log = {
        .readable = true,
        .last_sequence = 5,
        .events = {{.card = "a", .vendor = Vendor::Nvidia, .text = "NVRM: Xid (a): " + xid, .sequence = 5}}};
    remember_passes(machine, {"a"}, 9, machine.state);
    if (cleared) clear_cards(machine, {"a"}, {.since_boot = 1}, machine.state);
    const Findings findings = apply_rules_with_state(machine);
    return std::ranges::any_of(findings, [](const Finding& finding) {
      return finding.id == id::kGpuHang || finding.id == id::kMemoryRepairPending;
    });
  };
  EXPECT_FALSE(stands_after_a_pass("119, Timeout", false));
  for (const std::string xid :
       {"154, from 0x0 (None) to 0x1 (GPU Reset Required)", "154, from 0x0 (None) to 0x4 (Drain and Reset)"}) {
    EXPECT_TRUE(stands_after_a_pass(xid, false)) << xid;
    EXPECT_FALSE(stands_after_a_pass(xid, true)) << xid;
  }
}

}  // namespace
}  // namespace gpuready
