#include "daemon/slurm.hpp"

#include <unistd.h>

#include "base/child.hpp"
#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "base/trust.hpp"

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

Result<std::string> scontrol(const Strings& arguments, Instant deadline) {
  Strings command = {find_scontrol()};
  append(command, arguments);
  StringMap environment = guarded_environment(current_environment());
  environment["SLURM_TIME_FORMAT"] = "standard";
  const auto left = std::chrono::floor<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  const ChildResult child = run_child({.argv = command, .environment = environment, .timeout = left});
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

// A reason ends with "[root@2026-01-31T09:00:00]", in local time.
std::optional<int64_t> take_reason_time(std::string& reason) {
  const size_t bracket = reason.rfind(" [");
  const size_t at = reason.find('@', bracket);
  std::tm fields{.tm_isdst = -1};
  if (at == std::string::npos || ::strptime(&reason[at + 1], "%Y-%m-%dT%H:%M:%S", &fields) == nullptr) return {};
  reason.erase(bracket);
  return std::mktime(&fields);
}

SlurmNode parse_slurm_node(std::string_view text) {
  const auto word_after = [&](std::string_view key) {
    const std::string rest = text_after(text, key).value_or("");
    return rest.substr(0, rest.find(' '));
  };
  const std::string flags = word_after("State=");
  SlurmNode node{.name = word_after("NodeName="),
                 .drained = flags.starts_with("DOWN") || contains(flags, "DRAIN") || contains(flags, "FAIL"),
                 .reason = text_after(text, "Reason=").value_or("")};
  node.since = take_reason_time(node.reason);
  // As in "gpu:a100:4(S:0,1),nic:1".
  for (const std::string& resource : split(word_after("Gres="), ',')) {
    const Strings parts = split(resource.substr(0, resource.find('(')), ':');
    if (parts.empty() || parts.front() != "gpu") continue;
    node.offers_gpus = true;
    node.gpu_count += parse_unsigned(parts.back()).value_or(0);
  }
  return node;
}

}  // namespace

std::vector<SlurmNode> parse_slurm_nodes(std::string_view text) {
  std::vector<SlurmNode> nodes;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find("\nNodeName=", start + 1), text.size());
    nodes.push_back(parse_slurm_node(text.substr(start, end - start)));
    start = end;
  }
  return nodes;
}

Result<SlurmNode> show_slurm_node(std::string name, Instant deadline) {
  if (name.empty()) name = own_node_name();
  const auto text = scontrol({"show", "node", name}, deadline);
  if (!text) return text.error();
  SlurmNode node = parse_slurm_node(*text);
  node.name = name;
  return node;
}

Result<std::vector<SlurmNode>> show_slurm_nodes(Instant deadline) {
  const auto text = scontrol({"show", "node"}, deadline);
  return text ? Result(parse_slurm_nodes(*text)) : text.error();
}

Status set_slurm_node(const std::string& name, const std::string& drain_reason, Instant deadline) {
  Strings arguments = {"update", "NodeName=" + name, drain_reason.empty() ? "State=RESUME" : "State=DRAIN"};
  if (!drain_reason.empty()) arguments.push_back("Reason=" + drain_reason);
  return scontrol(arguments, deadline).status();
}

std::string job_gpus(const StringMap& variables, const SlurmNode& node, std::vector<const Gpu*> gpus) {
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
    const Strings items = split(lookup(variables, name), ',');
    const auto is_here = [&](const std::string& item) {
      return std::ranges::any_of(gpus, [&](const Gpu* gpu) { return !item.empty() && gpu->uuid.text == item; });
    };
    if (!items.empty() && std::ranges::all_of(items, is_here)) return join(items, ",");
  }
  if (node.gpu_count != gpus.size()) std::erase_if(gpus, [](const Gpu* gpu) { return gpu->integrated; });
  if (node.gpu_count != 0 && node.gpu_count != gpus.size()) return "";
  // Slurm counts the devices of gres.conf by their files' names, or by the bus where it has detected them itself. Where
  // those differ, both GPUs are checked.
  std::vector<const Gpu*> by_file = gpus;
  std::ranges::stable_sort(by_file, natural_less, &Gpu::own_node);
  std::ranges::stable_sort(gpus, {}, &Gpu::card);
  Strings chosen;
  for (const std::string& item : split(lookup(variables, "SLURM_JOB_GPUS"), ',')) {
    const auto index = parse_unsigned(item);
    if (!index || *index >= gpus.size()) return "";
    add_once(chosen, by_file[*index]->id);
    add_once(chosen, gpus[*index]->id);
  }
  return join(chosen, ",");
}

}  // namespace gpuready
