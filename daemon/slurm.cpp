#include "daemon/slurm.hpp"

#include <unistd.h>

#include "base/child.hpp"
#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "rules/health/unexamined.hpp"
#include "rules/topic.hpp"

namespace gpuready {
namespace {

// slurmd gives its health check no PATH.
std::string find_scontrol() {
  if (const auto found = find_program("scontrol")) return *found;
  for (const char* pattern : {"/usr/bin/scontrol", "/usr/local/bin/scontrol", "/opt/slurm*/bin/scontrol"}) {
    if (const Strings found = glob_paths(pattern); !found.empty()) return found.back();
  }
  return "scontrol";
}

Result<std::string> scontrol(const Strings& arguments, std::chrono::milliseconds timeout) {
  Strings command = {find_scontrol()};
  append(command, arguments);
  const ChildResult child = run_child({.argv = command, .timeout = timeout});
  if (child.succeeded()) return child.out;
  const bool started = child.ending != ChildResult::Ending::NotStarted;
  return Error{
      trim(format("scontrol {} {} {}", arguments.front(), child.describe(), started ? child.err + child.out : ""))};
}

// The rest of the line after a KEY= that begins a word.
std::optional<std::string> text_after(std::string_view text, std::string_view key) {
  for (size_t at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    if (at > 0 && std::isspace(static_cast<unsigned char>(text[at - 1])) == 0) continue;
    const std::string_view rest = text.substr(at + key.size());
    return trim(rest.substr(0, rest.find('\n')));
  }
  return std::nullopt;
}

std::string own_node_name() {
  if (const auto name = variable("SLURMD_NODENAME"); name && !name->empty()) return *name;
  char buffer[256] = {};
  ::gethostname(buffer, sizeof buffer - 1);
  const std::string host = buffer;
  return host.substr(0, host.find('.'));
}

// A fault ends only by the kind of proof that raised it: a kernel's by a kernel, and a logged one with the log open.
bool proves_recovery(const CheckResult& result, const std::string& reason) {
  if (!result.health.healthy || result.status == CheckStatus::Unknown || result.provisional) return false;
  return std::ranges::none_of(words(replace_all(reason, ",", " ")), [&](const std::string& word) {
    const Area area = traits_of(FindingId(word)).area;
    if (area == Area::Smoke) return !result.health.verified;
    return area == Area::Health && has(result.health.warnings, name_of(id::kGpuUnexamined));
  });
}

}  // namespace

SlurmNode parse_slurm_node(std::string_view text) {
  const std::string state = text_after(text, "State=").value_or("");
  const std::string gres = text_after(text, "Gres=").value_or("");
  const std::string flags = state.substr(0, state.find(' '));
  return {.drained = flags.starts_with("DOWN") || contains(flags, "DRAIN") || contains(flags, "FAIL"),
          .reason = text_after(text, "Reason=").value_or(""),
          .offers_gpus = contains(',' + gres.substr(0, gres.find(' ')), ",gpu")};
}

Result<SlurmNode> show_slurm_node(std::string name, std::chrono::milliseconds timeout) {
  if (name.empty()) name = own_node_name();
  const auto text = scontrol({"show", "node", name}, timeout);
  if (!text) return text.error();
  SlurmNode node = parse_slurm_node(*text);
  node.name = name;
  return node;
}

Result<std::string> update_slurm_node(const SlurmNode& node, const CheckResult& result,
                                      std::chrono::milliseconds timeout) {
  Strings arguments = {"update", "NodeName=" + node.name};
  const bool bad = result.health.drain || (node.offers_gpus && has(result.health.ids, name_of(id::kGpuNotFound)));
  if (node.drained && !node.drained_by_us()) return std::string("the node is out of service for another reason");
  if (bad) {
    // The ids and GPUs, without the summary: its figures change, and each new reason is a row of accounting.
    const std::string reason =
        format("{} {}", kDrainPrefix, one_line(result.text.substr(0, result.text.find(": ")), 120));
    if (node.drained && (node.reason == reason || node.reason.starts_with(reason + " [")))
      return std::string("still drained");
    append(arguments, {"State=DRAIN", "Reason=" + reason});
  } else if (!node.drained) {
    return std::string(result.status == CheckStatus::Critical ? "not drained: it is not known that jobs would fail"
                                                              : "");
  } else if (!proves_recovery(result, node.reason)) {
    return std::string("still drained");
  } else {
    arguments.emplace_back("State=RESUME");
  }
  if (const auto done = scontrol(arguments, timeout); !done) return done.error();
  return std::string(bad ? "drained" : "resumed");
}

}  // namespace gpuready
