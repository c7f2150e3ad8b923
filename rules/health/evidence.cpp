#include "rules/health/evidence.hpp"

#include "base/format.hpp"

namespace gpuready {
namespace {

template <class Test>
bool any_smoke_on(const Snapshot& machine, const std::string& card, Test test) {
  return std::ranges::any_of(machine.smoke, [&](const SmokeResult& result) {
    const Gpu* gpu = test(result) ? machine.gpu(result.gpu) : nullptr;
    return gpu != nullptr && gpu->card() == card;
  });
}

}  // namespace

LogEvents card_events(const Snapshot& machine, const std::string& card, std::string_view vendor,
                      std::initializer_list<EventKind> kinds) {
  LogEvents events;
  for (const LogEvent& event : machine.kernel_log.events) {
    if (event.kind == EventKind::Started && event.card == card) {
      // Restarting the driver mends no memory. Intel's starts even on a GPU that it has just given up on.
      std::erase_if(events, [](const LogEvent* earlier) {
        return earlier->kind != EventKind::EccUncorrectable && earlier->vendor != "intel";
      });
    }
    const bool may_be_it = event.card.empty() && (event.vendor.empty() || event.vendor == vendor);
    if (has(kinds, event.kind) && (event.card == card || may_be_it)) events.push_back(&event);
  }
  return events;
}

LogEvents gpu_events(const Snapshot& machine, const Gpu& gpu, std::initializer_list<EventKind> kinds) {
  return card_events(machine, gpu.card(), gpu.vendor, kinds);
}

Strings quote_events(const LogEvents& events) {
  constexpr size_t kMostQuotes = 3;
  Strings quotes;
  for (size_t index = events.size() - std::min(events.size(), kMostQuotes); index < events.size(); ++index) {
    const LogEvent& event = *events[index];
    quotes.push_back(format("kernel log: {}{}", event.text, event.count > 1 ? format(" ({} times)", event.count) : ""));
  }
  return quotes;
}

std::vector<const Gpu*> one_per_card(const Snapshot& machine) {
  std::vector<const Gpu*> firsts;
  for (const Gpu& gpu : machine.gpus) {
    if (std::ranges::find(firsts, gpu.card(), &Gpu::card) == firsts.end()) firsts.push_back(&gpu);
  }
  return firsts;
}

Strings gpu_ids_on(const Snapshot& machine, const std::string& card) {
  Strings ids;
  for (const Gpu& gpu : machine.gpus) {
    if (gpu.card() == card) ids.push_back(gpu.id);
  }
  return ids.empty() ? Strings{card} : ids;
}

bool kernel_passed_on(const Snapshot& machine, const std::string& card) {
  return any_smoke_on(machine, card, [](const SmokeResult& result) { return result.proves_gpu(); }) &&
         !kernel_failed_on(machine, card);
}

bool kernel_failed_on(const Snapshot& machine, const std::string& card) {
  return any_smoke_on(machine, card, [](const SmokeResult& result) {
    return result.went_wrong() && result.cause != SmokeCause::OutOfMemory && !result.waited_for_files();
  });
}

}  // namespace gpuready
