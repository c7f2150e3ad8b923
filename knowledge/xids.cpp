#include "knowledge/xids.hpp"

#include "knowledge/log_messages.hpp"

namespace gpuready {
namespace {

constexpr Source kXidCatalogue{.name = "NVIDIA's Xid catalogue, as gpud records it", .date = "2025-10"};
constexpr Source kXidsInModule{.name = "The source of NVIDIA's open kernel module 595", .date = "2026-12"};
constexpr std::string_view kRecoveryAction = "a change in what the GPU needs to recover";

// clang-format off
constexpr Xid kXids[] = {
    {.number = 8, .kind = EventKind::ApplicationFault, .meaning = "a job that stopped making progress",
     .source = kXidCatalogue},
    {.number = 11, .kind = EventKind::ApplicationFault, .meaning = "a damaged command stream", .source = kXidCatalogue},
    {.number = 13, .kind = EventKind::ApplicationFault, .meaning = "an exception in a kernel", .source = kXidCatalogue},
    {.number = 25, .kind = EventKind::ApplicationFault, .meaning = "a damaged command stream", .source = kXidCatalogue},
    {.number = 31, .kind = EventKind::ApplicationFault, .meaning = "a page fault on the GPU", .source = kXidCatalogue},
    {.number = 32, .kind = EventKind::ApplicationFault, .meaning = "a damaged command stream", .source = kXidCatalogue},
    {.number = 39, .last = 41, .kind = EventKind::ApplicationFault, .meaning = "an error of a copy engine",
     .source = kXidCatalogue},
    {.number = 43, .kind = EventKind::ApplicationFault, .meaning = "a job that the driver ended",
     .source = kXidCatalogue},
    {.number = 45, .meaning = "the clean-up after an earlier error, or after a program was killed",
     .source = kXidCatalogue},
    {.number = 46, .kind = EventKind::Hang, .meaning = "a GPU that stopped working", .source = kXidCatalogue},
    {.number = 48, .kind = EventKind::EccUncorrectable, .meaning = "a double-bit ECC error", .source = kXidCatalogue},
    {.number = 54, .kind = EventKind::PowerMissing, .meaning = "a power cable that is not connected",
     .source = kXidCatalogue},
    {.number = 60, .kind = EventKind::ApplicationFault, .meaning = "an error of a video or image engine",
     .source = kXidCatalogue},
    {.number = 62, .kind = EventKind::Hang, .meaning = "a halt of an internal controller", .source = kXidCatalogue},
    {.number = 63, .meaning = "the remapping of bad memory", .source = kXidCatalogue},
    {.number = 64, .kind = EventKind::EccUncorrectable, .meaning = "a failure to remap bad memory",
     .source = kXidCatalogue},
    {.number = 68, .kind = EventKind::ApplicationFault, .meaning = "an error of a video or image engine",
     .source = kXidCatalogue},
    {.number = 69, .kind = EventKind::ApplicationFault, .meaning = "a class error of the graphics engine",
     .source = kXidCatalogue},
    {.number = 70, .last = 72, .kind = EventKind::ApplicationFault, .meaning = "an error of a copy engine",
     .source = kXidCatalogue},
    {.number = 74, .kind = EventKind::InterconnectFault, .detail = log_detail::kFatal,
     .only_if = "NVLink: fatal error", .meaning = "an NVLink error", .source = kXidsInModule},
    {.number = 74, .kind = EventKind::InterconnectFault, .meaning = "an NVLink error", .source = kXidCatalogue},
    {.number = 75, .last = 77, .kind = EventKind::ApplicationFault, .meaning = "an error of a copy engine",
     .source = kXidCatalogue},
    {.number = 79, .kind = EventKind::Lost, .meaning = "a GPU that has dropped off the bus", .source = kXidCatalogue},
    {.number = 80, .kind = EventKind::ApplicationFault, .meaning = "damaged data on its way to the GPU",
     .source = kXidCatalogue},
    {.number = 82, .last = 84, .kind = EventKind::ApplicationFault, .meaning = "an error of a video or image engine",
     .source = kXidCatalogue},
    {.number = 85, .kind = EventKind::ApplicationFault, .meaning = "an error of a copy engine",
     .source = kXidCatalogue},
    {.number = 86, .kind = EventKind::ApplicationFault, .meaning = "an error of a video or image engine",
     .source = kXidCatalogue},
    {.number = 88, .last = 89, .kind = EventKind::ApplicationFault, .meaning = "an error of a video or image engine",
     .source = kXidCatalogue},
    {.number = 92, .meaning = "a high rate of corrected ECC errors", .source = kXidCatalogue},
    {.number = 94, .kind = EventKind::EccUncorrectable, .detail = log_detail::kContained,
     .meaning = "a memory error that was contained to one program", .source = kXidCatalogue},
    {.number = 95, .kind = EventKind::EccUncorrectable, .meaning = "a memory error that was not contained",
     .source = kXidCatalogue},
    {.number = 96, .last = 105, .kind = EventKind::ApplicationFault, .meaning = "an error of a video or image engine",
     .source = kXidCatalogue},
    {.number = 109, .kind = EventKind::Hang, .meaning = "a context switch that timed out", .source = kXidCatalogue},
    {.number = 110, .kind = EventKind::Hang, .meaning = "a security fault", .source = kXidCatalogue},
    {.number = 119, .kind = EventKind::Hang, .meaning = "a call to the GPU's system processor (GSP) that timed out",
     .source = kXidCatalogue},
    {.number = 120, .kind = EventKind::Hang, .meaning = "an error of the GPU's system processor (GSP)",
     .source = kXidCatalogue},
    {.number = 121, .meaning = "an error on the link to the CPU", .source = kXidCatalogue},
    {.number = 126, .last = 135, .kind = EventKind::ApplicationFault, .meaning = "an error of a copy engine",
     .source = kXidCatalogue},
    {.number = 136, .kind = EventKind::Hang, .meaning = "a link that failed to train", .source = kXidCatalogue},
    {.number = 139, .kind = EventKind::ApplicationFault, .meaning = "an error of a video or image engine",
     .source = kXidCatalogue},
    {.number = 140, .kind = EventKind::EccUncorrectable, .meaning = "an ECC error that was not recovered",
     .source = kXidCatalogue},
    {.number = 143, .kind = EventKind::Hang, .meaning = "an error while the GPU started", .source = kXidCatalogue},
    {.number = 144, .last = 150, .kind = EventKind::InterconnectFault, .detail = log_detail::kFatal,
     .only_if = " Fatal", .meaning = "an NVLink error", .source = kXidCatalogue},
    {.number = 151, .kind = EventKind::Hang, .meaning = "a failed rotation of keys", .source = kXidCatalogue},
    {.number = 154, .kind = EventKind::ResetSucceeded, .detail = log_detail::kVerdict,
     .only_if = " to 0x*(None)", .meaning = kRecoveryAction, .source = kXidsInModule},
    {.number = 154, .kind = EventKind::RepairPending, .detail = log_detail::kVerdict,
     .only_if = " to 0x*(Drain and Reset)", .meaning = kRecoveryAction, .source = kXidsInModule},
    {.number = 154, .kind = EventKind::InterconnectFault, .detail = log_detail::kVerdict,
     .only_if = " to 0x*P2P| to 0x*IMEX", .meaning = kRecoveryAction, .source = kXidsInModule},
    {.number = 154, .kind = EventKind::Hang, .detail = log_detail::kVerdict,
     .only_if = " to 0x", .meaning = kRecoveryAction, .source = kXidsInModule},
    {.number = 155, .kind = EventKind::Hang, .meaning = "an error in NVLink's software", .source = kXidCatalogue},
    {.number = 156, .kind = EventKind::RepairPending, .meaning = "the retirement of a part of the GPU",
     .source = kXidCatalogue},
    {.number = 158, .kind = EventKind::Hang, .meaning = "a fatal timeout", .source = kXidCatalogue},
    {.number = 171, .last = 172, .meaning = "the kind of memory in which an Xid 48 arose", .source = kXidCatalogue},
};
// clang-format on

bool has_number(const Xid& xid, int number) { return number >= xid.number && number <= std::max(xid.number, xid.last); }

}  // namespace

std::span<const Xid> xids() { return kXids; }

const Xid& find_xid(int number, std::string_view line) {
  static constexpr Xid kUnlisted{.source = kXidCatalogue};
  const auto is_in_line = [&](const std::string& pattern) { return contains_pattern(line, pattern); };
  for (const Xid& xid : kXids) {
    if (!has_number(xid, number)) continue;
    if (xid.only_if.empty() || std::ranges::any_of(split(xid.only_if, '|'), is_in_line)) return xid;
  }
  return kUnlisted;
}

std::string_view xid_meaning(int number) {
  for (const Xid& xid : kXids) {
    if (has_number(xid, number)) return xid.meaning;
  }
  return "";
}

}  // namespace gpuready
