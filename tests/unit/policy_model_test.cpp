// The policy of docs/clusters.md as a small model, against the service's own code.

#include <gmock/gmock.h>

#include <future>
#include <random>
#include <set>

#include "base/format.hpp"
#include "tests/unit/simulated_node.hpp"

namespace gpuready {
namespace {

enum class Ailment : uint8_t { Hang, Ecc, Loss };

// What should be true of one card.
struct CardModel {
  bool awaits_person = false;
  std::set<Ailment> ailments;
  std::set<Ailment> at_reboot;
  std::vector<int64_t> hangs;

  [[nodiscard]] bool is_out() const { return awaits_person || !ailments.empty(); }

  void count_hang(const Moment& now) {
    hangs.push_back(now.since_1970);
    awaits_person = awaits_person || (hangs.size() >= 5 && hangs.back() - hangs[hangs.size() - 5] <= 86'400);
  }

  void suffer(Ailment ailment, const Moment& now) {
    if (!ailments.insert(ailment).second) return;
    if (ailment == Ailment::Hang) count_hang(now);
    const bool soon = std::chrono::microseconds(now.since_boot) < std::chrono::days(7);
    awaits_person = awaits_person || (soon && ailment != Ailment::Loss && at_reboot.contains(ailment));
  }

  void meet_kernel(const SimulatedCard& card, const Moment& now) {
    if (!card.present) return;
    if (card.kernel == KernelBehaviour::IsWrong) awaits_person = true;
    if (card.kernel == KernelBehaviour::Hangs) suffer(Ailment::Hang, now);
    if (card.kernel == KernelBehaviour::Passes)
      std::erase_if(ailments, [](Ailment one) { return one != Ailment::Ecc; });
  }
};

class Story {
 public:
  explicit Story(uint32_t seed) : random_(seed) {
    node_.check();
    node_.check();
  }

  // The first thing that the service gets wrong, or "".
  std::string play(int steps) {
    for (int step = 0; step < steps; ++step) {
      const std::array was_out = {models_[0].is_out(), models_[1].is_out()};
      act(random_() % 3 == 0 ? 0 : 1);
      for (size_t at = 0; at < 2; ++at) models_.at(at).meet_kernel(node_.cards[at], node_.now());
      for (const bool settled : {false, true}) {
        node_.check();
        for (size_t at = 0; at < 2; ++at) {
          if (const std::string wrong = judge_card(at, was_out.at(at), settled); !wrong.empty()) return wrong;
        }
      }
      if (node_.health().drain != (models_[0].is_out() || models_[1].is_out())) return told("the node is wrong");
      ++(models_[1].awaits_person ? waited : models_[1].is_out() ? ailed : served);
    }
    return "";
  }

  int served = 0;
  int ailed = 0;
  int waited = 0;

 private:
  [[nodiscard]] std::string told(const std::string& what) const { return what + " after " + join(actions_, ", "); }

  [[nodiscard]] std::string judge_card(size_t at, bool was_out, bool settled) const {
    const std::optional<Health> health = node_.health_of(node_.cards[at]);
    const bool out = models_.at(at).is_out();
    if (out && (settled || was_out) && (!health || health->healthy)) return told(format("faulty {} serves", at));
    if (out && settled && health && !health->drain) return told(format("faulty {} is not drained", at));
    if (out || !settled || (health ? health->healthy : !node_.cards[at].present)) return "";
    return told(format("sound {} is out ({})", at, health ? join(health->ids, " ") : "unknown"));
  }

  void act(size_t at) {
    static const Strings kActions = words(
        "wrong hang hang mend mend ecc reset reset resets remove rescan rescan restart clear clear mend+clear wait "
        "reboot reboot reboot+mend reboot+mend reboot+gone reboot+swap reboot+swap+gone reboot+replace");
    const std::string& action = kActions[random_() % kActions.size()];
    actions_.push_back(format("{} {}", action, at));
    for (const std::string& part : split(action, '+')) {
      act_on_card(part, node_.cards[at], models_.at(at));
      act_on_node(part, at);
    }
    for (size_t index = 0; index < 2 && action.starts_with("reboot"); ++index) {
      if (!node_.cards[index].present && was_faulty_.at(index)) models_.at(index).awaits_person = true;
    }
  }

  // A kernel's hang is only a symptom beside a deeper fault, so the story keeps them apart.
  void act_on_card(const std::string& action, SimulatedCard& card, CardModel& model) {
    if (action == "mend" || (action == "remove" && card.kernel == KernelBehaviour::Hangs)) {
      card.kernel = KernelBehaviour::Passes;
    }
    if (action == "rescan") card.present = true;
    if (action == "clear" && node_.health_of(card)) {
      node_.clear(card);
      model = {};
    }
    if (!card.present) return;
    if (action == "wrong") card.kernel = KernelBehaviour::IsWrong;
    if (action == "hang" && !model.is_out()) card.kernel = KernelBehaviour::Hangs;
    if (action == "ecc" && card.kernel != KernelBehaviour::Hangs) {
      ++card.ecc_errors;
      model.suffer(Ailment::Ecc, node_.now());
    }
    const int resets = model.ailments.contains(Ailment::Hang) ? 0 : action == "resets" ? 3 : int{action == "reset"};
    for (int count = 0; count < resets; ++count) {
      node_.log_reset(card);
      model.count_hang(node_.now());
    }
    if (action == "remove") {
      card = {card.uuid, card.address, false, card.kernel};
      model.suffer(Ailment::Loss, node_.now());
    }
  }

  void act_on_node(const std::string& action, size_t at) {
    std::vector<SimulatedCard>& cards = node_.cards;
    if (action == "restart") node_.restart();
    if (action == "wait") node_.wait(std::chrono::days(random_() % 2 == 0 ? 2 : 8));
    if (action == "reboot") {
      node_.reboot();
      for (size_t index = 0; index < 2; ++index) {
        CardModel& model = models_.at(index);
        was_faulty_.at(index) = model.is_out();
        were_present_.at(index) = std::exchange(cards[index].present, true);
        if (model.at_reboot.contains(Ailment::Loss) && model.ailments.contains(Ailment::Loss))
          model.awaits_person = true;
        model.at_reboot = std::exchange(model.ailments, {});
      }
    }
    if (action == "gone") cards[at] = {cards[at].uuid, cards[at].address, false};
    if (action == "swap" && were_present_[0] && were_present_[1]) std::swap(cards[0].address, cards[1].address);
    if (action == "replace" && were_present_.at(at)) {
      cards[at] = {format("GPU-{}", 100 + actions_.size()), cards[at].address};
      models_.at(at) = {};
    }
  }

  std::mt19937 random_;
  SimulatedNode node_{{{"GPU-1", "0000:03:00.0"}, {"GPU-2", "0000:04:00.0"}, {"GPU-3", "0000:05:00.0"}}};
  std::array<CardModel, 2> models_;
  std::array<bool, 2> was_faulty_{};
  std::array<bool, 2> were_present_{};
  Strings actions_;
};

constexpr uint32_t kStories = 10'000;
constexpr uint32_t kBatch = 500;

// By a batch's first seed. Under a sanitizer, one batch is all that there is time for.
class ServicePolicy : public testing::TestWithParam<uint32_t> {};
INSTANTIATE_TEST_SUITE_P(Stories, ServicePolicy, testing::Range(0U, kStories, kBatch));

TEST_P(ServicePolicy, NoFaultyGpuReturnsToServiceAndNoSoundOneStaysOut) {
  const auto play_half = [](uint32_t first_seed) {
    std::array<int, 3> seen{};
    int failures = 0;
    for (uint32_t seed = first_seed; seed < GetParam() + kBatch && failures < 4; seed += 2) {
      Story story(seed);
      const std::string wrong = story.play(8);
      EXPECT_EQ(wrong, "") << "seed " << seed;
      failures += int{!wrong.empty()};
      seen = {seen[0] + story.served, seen[1] + story.ailed, seen[2] + story.waited};
    }
    EXPECT_THAT(seen, testing::Each(testing::Gt(100))) << "the stories no longer reach each kind of state";
  };
  auto other_half = std::async(std::launch::async, play_half, GetParam() + 1);
  play_half(GetParam());
  other_half.get();
}

}  // namespace
}  // namespace gpuready
