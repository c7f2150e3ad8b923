#pragma once

// What the kernel's log and the smoke tests say of one card.

#include "model/snapshot.hpp"
#include "queries/log_events.hpp"

namespace gpuready {

bool has_detail(const LogEvents& events, std::string_view detail);
LogEvents with_detail(LogEvents events, std::string_view detail);

// The events of these kinds that name the card or only its vendor, and that neither a new start of the driver nor a
// new verdict of it has made void.
LogEvents card_events(const Snapshot& machine, const std::string& card, Vendor vendor,
                      std::initializer_list<EventKind> kinds);
LogEvents gpu_events(const Snapshot& machine, const Gpu& gpu, std::initializer_list<EventKind> kinds);
// The last few, as lines of evidence.
Strings quote_events(const LogEvents& events);
// Quotes the lines about this GPU that no table knows.
Strings quote_unknown_lines(const Snapshot& machine, const Gpu& gpu);
// Adds to each finding the sources of the lines that it quotes.
void cite_quoted_lines(const Snapshot& machine, Findings& findings);

// One GPU for each card: its first partition.
std::vector<const Gpu*> one_per_card(const Snapshot& machine);
// By the id alone, so the GPU need not be listed.
inline std::string card_of_id(const std::string& gpu) { return gpu.substr(0, gpu.find('/')); }
// A card that is no longer listed stands for itself.
Strings gpu_ids_on(const Snapshot& machine, const std::string& card);

// A kernel passed on the card in this examination, and none went wrong there.
bool kernel_passed_on(const Snapshot& machine, const std::string& card);
bool kernel_failed_on(const Snapshot& machine, const std::string& card);

}  // namespace gpuready
