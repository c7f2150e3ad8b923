#include <unistd.h>

#include <cmath>

#include "base/files.hpp"
#include "base/format.hpp"
#include "checkup/policy.hpp"
#include "cli/service_flags.hpp"
#include "daemon/examination.hpp"
#include "daemon/service_client.hpp"
#include "daemon/state_store.hpp"
#include "probe/probe.hpp"
#include "probe/state_file.hpp"
#include "queries/selector.hpp"

namespace gpuready {
namespace {

// "90s", "4h", "1h30m", "1.5d", or "0".
Result<int64_t> parse_duration(const std::string& written) {
  static const std::map<char, double> kUnits = {{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86'400}, {'w', 604'800}};
  constexpr double kLongestSilence = 366 * 86'400;
  const std::string text = lower(join(words(written), ""));
  const Error wrong{format("--for takes a time of up to a year, such as 90s, 30m, 4h or 2d, not '{}'", written)};
  double seconds = 0;
  for (size_t at = 0; text != "0" && (at == 0 || at < text.size());) {
    const size_t unit = text.find_first_not_of("0123456789.", at);
    if (unit == at || unit == std::string::npos || !kUnits.contains(text[unit])) return wrong;
    char* end = nullptr;
    seconds += std::strtod(&text[at], &end) * kUnits.at(text[unit]);
    if (end != &text[unit] || seconds > kLongestSilence) return wrong;
    at = unit + 1;
  }
  return static_cast<int64_t>(std::ceil(seconds));
}

// The keys of HealthState::silences. Ending an id's silence ends it on each GPU too.
Result<Strings> silence_keys(const FindingChoice& choice, const Snapshot& machine, bool ending) {
  Strings keys;
  if (!choice.selector || lower(*choice.selector) == "all") {
    keys.push_back(choice.id);
    for (const auto& silence : machine.state.silences) {
      if (ending && parse_finding_choice(silence.first).id == choice.id) keys.push_back(silence.first);
    }
    return keys;
  }
  const std::vector<Gpu> known = known_gpus(machine);
  const auto chosen = select_gpus(known, *choice.selector);
  if (!chosen) return chosen.error();
  // A fault belongs to a card, and so to all its partitions.
  for (const Gpu* gpu : *chosen) add_once(keys, format("{}:{}", choice.id, gpu->card()));
  return keys;
}

class Silence : public Command {
 public:
  Options options() override {
    Options all = {
        {.name = "ID[:SEL]", .help = "The finding, on these GPUs or on all.", .target = &finding_, .required = true},
        {.name = "--for",
         .value = "TIME",
         .help = "Such as 30m, 4h or 2d; 0 ends it.",
         .target = &time_,
         .required = true}};
    append(all, flags_.options({"--config", "--listen", "--state-dir", "--timeout"}));
    return all;
  }

  int run() override {
    const FindingChoice choice = parse_finding_choice(finding_);
    if (const Status valid = validate_finding_id(choice.id); !valid) return refuse(valid.error());
    const auto seconds = parse_duration(time_);
    if (!seconds) return refuse(seconds.error());
    auto settings = flags_.resolve();
    if (!settings) return refuse(settings.error());
    const auto folder = writable_state_folder(settings->state_dir);
    if (!folder) return refuse({folder.error().message + "; run this as root, or as the service's user"});
    const std::optional<uint32_t> account = service_account(*settings);
    const bool is_anothers = account ? *account != ::geteuid() : exists(state_path(kSystemStateFolder));
    if (is_anothers && settings->state_dir.empty() && *folder != kSystemStateFolder) {
      return refuse({"the monitor is another account's; run: " +
                     shell_join({"sudo", "gpuready", "silence", finding_, "--for", time_})});
    }
    settings->probe.sections = {"state"};
    auto machine = probe_machine(settings->probe);
    if (!machine) return refuse(machine.error());
    const auto keys = silence_keys(choice, *machine, *seconds == 0);
    if (!keys) return refuse(keys.error());
    if (*seconds == 0 && !has(*keys, choice.id) && machine->state.silences[choice.id].until > std::time(nullptr)) {
      return refuse({format("{0} is silenced on every GPU; end that with: gpuready silence {0} --for 0", choice.id)});
    }
    return silence(*machine, *keys, *seconds, *folder);
  }

 private:
  [[nodiscard]] int silence(Snapshot& machine, const Strings& keys, int64_t seconds, const std::string& folder) const {
    const int64_t now = std::time(nullptr);
    HealthState changes;
    for (const std::string& key : keys) {
      (changes.silences[key] = machine.state.silences[key]).set(seconds == 0 ? 0 : now + seconds, now);
    }
    // The silence follows its card, so the card's UUID must be on record.
    for (const Gpu& gpu : machine.gpus) changes.cards[gpu.card()].uuid.text = gpu.identity();
    if (const Status saved = save_state_as_owner(folder, machine, changes); !saved) return refuse(saved.error());
    print(seconds == 0 ? format("{} counts again.\n", printable(finding_))
                       : format("{} is silenced until {}.\n", printable(listed(keys)), utc_timestamp(now + seconds)));
    return kExitOk;
  }

  ServiceFlags flags_;
  std::string finding_;
  std::string time_;
};

const CommandEntry kSilence("silence", "Keep the monitor from acting on a finding, for a time.", make_command<Silence>);

}  // namespace
}  // namespace gpuready
