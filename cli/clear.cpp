#include "base/environment.hpp"
#include "base/format.hpp"
#include "checkup/checkup.hpp"
#include "cli/service_flags.hpp"
#include "daemon/examination.hpp"
#include "daemon/state_store.hpp"
#include "probe/probe.hpp"
#include "probe/state_file.hpp"
#include "queries/log_events.hpp"
#include "queries/selector.hpp"
#include "rules/causes.hpp"
#include "rules/health/unexamined.hpp"
#include "rules/state/state.hpp"

namespace gpuready {
namespace {

Result<Strings> cards_to_clear(const Snapshot& machine, const std::string& selector) {
  const std::vector<Gpu> known = known_gpus(machine);
  const auto chosen = select_gpus(known, selector);
  if (!chosen) return chosen.error();
  Strings cards;
  for (const Gpu* gpu : *chosen) add_once(cards, gpu->card());
  if (chosen->size() < known.size()) return cards;
  // Clearing every GPU also clears the faults that name no GPU.
  cards.emplace_back();
  for (const LogEvent& event : log_events(machine.kernel_log)) add_once(cards, event.card);
  for (const RememberedFault& fault : machine.state.faults) add_once(cards, fault.card());
  return cards;
}

// Clearing them in the user's own folder would only seem to work.
bool system_keeps_faults(const Snapshot& machine, const Strings& cards) {
  const HealthState state = load_state(kSystemStateFolder, machine).value_or({});
  return std::ranges::any_of(state.faults, [&](const RememberedFault& fault) { return has(cards, fault.card()); });
}

Strings lasting_faults(const Snapshot& machine, const Strings& cards) {
  Strings faults;
  const Report report = judge(machine);
  Findings findings = report.faults;  // Unfolded, so that none hides another.
  append(findings, report.findings);
  for (const Finding& finding : findings) {
    const bool lasts = lasts_of(finding) != Lasts::WhileSeen || finding.id == id::kStateUnreadable;
    if (finding.severity == Severity::Info || !lasts) continue;
    for (const std::string& id : finding.gpus.empty() ? Strings{""} : finding.gpus) {
      const std::string card = card_with(machine, id);
      if (has(cards, card))
        add_once(faults, card.empty() ? name_of(finding.id) : format("{} on {}", name_of(finding.id), card));
    }
  }
  return faults;
}

class Clear : public Command {
 public:
  Options options() override {
    Options all = {{"SEL", "", "The GPUs. Default: all.", &selector_}};
    append(all, flags_.options({"--config", "--state-dir", "--timeout"}));
    return all;
  }

  int run() override {
    const auto settings = flags_.resolve();
    if (!settings) return refuse(settings.error());
    const auto folder = writable_state_folder(settings->state_dir);
    if (!folder) return refuse({folder.error().message + "; run this as root, or as the service's user"});
    auto machine = probe_machine(settings->probe);
    if (!machine) return refuse(machine.error());
    if (!machine->checked("gpus")) return refuse({"nothing was cleared, since " + find_unread(*machine).why});
    const auto cards = cards_to_clear(*machine, selector_);
    if (!cards) return refuse(cards.error());
    if (settings->state_dir.empty() && *folder != kSystemStateFolder && system_keeps_faults(*machine, *cards)) {
      return refuse({format("the faults are kept in {}, which you cannot write; run: {}", kSystemStateFolder,
                            shell_join({"sudo", "gpuready", "clear", selector_}))});
    }
    return clear(*machine, *cards, *folder);
  }

 private:
  static int clear(Snapshot& machine, const Strings& cards, const std::string& folder) {
    const Strings before = lasting_faults(machine, cards);
    clear_cards(machine, cards, Moment::now(), machine.state);
    if (const Status saved = save_state_as_owner(folder, machine, machine.state); !saved) {
      return refuse(saved.error());
    }
    const Strings after = lasting_faults(machine, cards);
    for (const std::string& fault : before) {
      if (!has(after, fault)) print(format("Cleared {}.\n", printable(fault)));
    }
    for (const std::string& fault : after) print(format("Still there: {}. See `gpuready doctor`.\n", printable(fault)));
    if (before.empty() && after.empty()) print("There was no hard fault to clear.\n");
    if (!machine.kernel_log.readable)
      note("the kernel's log could not be read, so a fault that it records will come back");
    return after.empty() ? kExitOk : kExitFault;
  }

  ServiceFlags flags_;
  std::string selector_ = "all";
};

const CommandEntry kClear("clear", "Forget faults, once they have been dealt with.", make_command<Clear>);

}  // namespace
}  // namespace gpuready
