#include "cli/service_flags.hpp"

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "cli/option_values.hpp"
#include "probe/state_file.hpp"

namespace gpuready {
namespace {

constexpr const char* kDefaultSettingsFile = "/etc/gpuready/serve.conf";
constexpr double kLongestInterval = 366 * 86'400;

std::string variable_for(const Option& option) {
  std::string name = "GPUREADY_" + replace_all(option.name.substr(2), "-", "_");
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
  return name;
}

// Whether they differ only in a stretch of two letters or fewer.
bool nearly_same(std::string_view left, std::string_view right) {
  while (!left.empty() && !right.empty() && left.front() == right.front())
    left.remove_prefix(1), right.remove_prefix(1);
  while (!left.empty() && !right.empty() && left.back() == right.back()) left.remove_suffix(1), right.remove_suffix(1);
  return std::max(left.size(), right.size()) <= 2;
}

Status take_seconds(const char* flag, std::optional<double> given, double& seconds) {
  seconds = given.value_or(seconds);
  if (seconds > 0 && seconds <= kLongestInterval) return Done{};
  return Error{format("{} takes seconds above 0 and up to a year, not {}", flag, seconds)};
}

}  // namespace

Options ServiceFlags::options() {
  ServiceSettings& to = settings_;
  Options all = {
      {"--config", "FILE", "Settings as NAME = VALUE lines. Default: /etc/gpuready/serve.conf.", &config_},
      {"--listen", "ADDR:PORT", "The service's address. Default: 127.0.0.1:9770.", &listen_},
      {"--interval", "S", "Seconds between the cheap checks. Default: 30.", &interval_},
      {"--full-interval", "S",
       "Seconds between those that also read software and idle NVIDIA GPUs. Default: 300, or an --interval under 30.",
       &full_interval_},
      {"--kernel-interval", "S", "Seconds between kernels on a healthy, idle GPU. Default: 3600.", &kernel_interval_},
      machine_.timeout_option(),
      {"--max-workers", "N", "The most kernels that run at one time. Default: 4.", &max_workers_},
      {"--require-kernel", "", "Not healthy until a kernel has passed in this boot.", &to.require_kernel},
      {"--image", "IMAGE", "Run the kernel in this ROCm or CUDA image.", &to.image},
      {"--engine", "NAME", "The engine for --image.", &to.engine, {"docker", "podman"}},
      {"--sidecar", "SOCKET", "Run the kernel in the chart's sidecar, which listens there.", &to.sidecar},
      machine_.rocm_path_option(),
      machine_.for_option(),
      {"--state-dir", "DIR", "Where faults are kept. Default: /var/lib/gpuready.", &to.state_dir},
      {"--tls-cert", "FILE", "Serve HTTPS with this PEM certificate chain.", &to.tls_cert},
      {"--tls-key", "FILE", "Its key.", &to.tls_key},
      {"--token-file", "FILE", "Require this bearer token, except on /livez and /healthz.", &token_file_},
      {"--as-host", "", "In a container with the host's /dev and /sys: judge it as the host.", &to.as_host},
      {"--labels-file", "FILE", "Keep labels for Node Feature Discovery in this file.", &to.labels_file},
      {"--node-name", "NAME", "This node's name in Kubernetes or Slurm.", &to.node_name},
      {"--node-condition", "", "Keep the Kubernetes node's GPUUnhealthy condition.", &to.node_condition},
      {"--taint", "", "Taint the Kubernetes node while GPU jobs would fail there.", &to.taint},
      {"--device-taints", "", "Under DRA, taint only the faulty GPUs' devices.", &to.device_taints},
      {"--amd-health-socket", "", "Tell AMD's Kubernetes device plugin which GPUs are faulty.", &to.amd_health_socket},
      {"--fleet", "NAME", "The Kubernetes nodes that the brake counts together. Default: default.", &fleet_},
      {"--brake-percent", "N", "One cause may take out this share of the nodes at once. Default: 20.", &brake_percent_},
      {"--brake-nodes", "N", "Or this many, if that is more. Default: 3.", &brake_nodes_},
      {"--brake-window", "S", "Seconds that count as at once. Default: 600.", &brake_window_}};
  append(all, policy_.options());
  return all;
}

Options ServiceFlags::options(const Strings& names) {
  Options chosen = options();
  std::erase_if(chosen, [&](const Option& option) { return !has(names, option.name); });
  return chosen;
}

Status ServiceFlags::fill_from_environment() {
  for (const Option& option : options()) {
    const std::string text = trim(variable(variable_for(option).c_str()).value_or(""));
    if (has_value(option) || !text.empty()) settled_.push_back(option.name);
    if (has_value(option) || text.empty()) continue;
    if (const Status set = assign_value(option, text); !set) {
      return Error{format("{}: {}", variable_for(option), set.error().message)};
    }
  }
  return Done{};
}

Status ServiceFlags::fill_from_file() {
  const std::string path = config_.empty() ? kDefaultSettingsFile : config_;
  const auto text = read_file(path, kSettingsFileLimit);
  if (!text) return config_.empty() && text.error().absent() ? Status(Done{}) : text.error();
  const auto written = parse_settings_file(*text);
  if (!written) return Error{format("{}: {}", path, written.error().message)};
  const Options all = options();
  for (const SettingLine& line : *written) {
    const auto option = std::ranges::find(all, "--" + line.name, &Option::name);
    if (option == all.end() || line.name == "config") {
      return Error{
          format("{}: line {}: there is no setting '{}'; see `gpuready serve --help`", path, line.number, line.name)};
    }
    if (has(settled_, option->name) || line.value.empty()) continue;
    if (const Status set = assign_value(*option, line.value); !set) {
      return Error{format("{}: line {}: {}", path, line.number, set.error().message)};
    }
  }
  return Done{};
}

Status ServiceFlags::check_choices() const {
  if (settings_.max_workers < 1) return Error{format("--max-workers takes 1 or more, not {}", settings_.max_workers)};
  if (!settings_.engine.empty() && settings_.image.empty()) return Error{"--engine serves only with --image"};
  if (settings_.image.starts_with('-'))
    return Error{format("--image takes an image's name, not '{}'", settings_.image)};
  const bool plain_name = settings_.node_name.find_first_of("/?#% \t\r\n") == std::string::npos;
  if (!plain_name) return Error{format("--node-name: '{}' is not a node's name", settings_.node_name)};
  if (settings_.edits_node() && settings_.node_name.empty()) {
    return Error{"--node-condition, --taint and --device-taints need --node-name"};
  }
  if (!settings_.image.empty() && !settings_.sidecar.empty()) return Error{"give --image or --sidecar, not both"};
  const BrakeSettings& brake = settings_.brake;
  if (brake.percent < 0 || brake.percent > 100) {
    return Error{format("--brake-percent takes 0 to 100, not {}", brake.percent)};
  }
  if (brake.nodes < 0) return Error{format("--brake-nodes takes 0 or more, not {}", brake.nodes)};
  if (const Status valid = validate_fleet(settings_.fleet); !valid) return Error{"--fleet: " + valid.error().message};
  return Done{};
}

Result<ServiceSettings> ServiceFlags::resolve() {
  if (const Status filled = fill_from_environment(); !filled) return filled.error();
  if (const auto early = machine_.request(); !early) return early.error();  // --timeout bounds reading the file too.
  if (const Status filled = fill_from_file(); !filled) return filled.error();
  settings_.max_workers = max_workers_.value_or(settings_.max_workers);
  settings_.brake.percent = brake_percent_.value_or(settings_.brake.percent);
  settings_.brake.nodes = brake_nodes_.value_or(settings_.brake.nodes);
  // Whoever shortens the interval wants everything sooner.
  if (interval_ && *interval_ < settings_.interval) settings_.full_interval = *interval_;
  if (!fleet_.empty()) settings_.fleet = fleet_;
  for (const Status& checked :
       {take_seconds("--interval", interval_, settings_.interval),
        take_seconds("--kernel-interval", kernel_interval_, settings_.kernel_interval),
        take_seconds("--full-interval", full_interval_, settings_.full_interval),
        take_seconds("--brake-window", brake_window_, settings_.brake.window), check_choices()}) {
    if (!checked) return checked.error();
  }
  const auto address = listen_.empty() ? Result(ListenAddress{}) : parse_listen_address(listen_);
  if (!address) return Error{"--listen: " + address.error().message};
  const auto request = machine_.request();
  if (!request) return request.error();
  const auto policy = policy_.policy();
  if (!policy) return policy.error();
  settings_.listen = *address;
  settings_.probe = *request;
  settings_.probe.quick = true;
  settings_.probe.all_health = true;
  settings_.probe.find_jobs = true;
  if (settings_.as_host) settings_.probe.find_programs = false;  // They would be judged by this container's files.
  settings_.probe.settings[kStateFolderSetting] = settings_.state_dir;
  settings_.expect_gpus = policy->expect_gpus;
  settings_.require_runtimes = policy->require_runtimes;
  settings_.ignore = policy->ignore;
  settings_.fail_on = policy->fail_on;
  return settings_;
}

Status ServiceFlags::add_token(ServiceSettings& settings) const {
  const auto given = variable("GPUREADY_TOKEN");
  if (token_file_.empty() && !given) return Done{};
  const auto token =
      token_file_.empty() ? parse_token(given.value_or(""), "GPUREADY_TOKEN") : read_token_file(token_file_);
  if (!token) return token.error();
  settings.token = *token;
  // A pipe can be read only once, and standard input is about to change.
  if (read_regular_file(token_file_) && !token_file_.starts_with("/dev/")) settings.token_file = token_file_;
  return Done{};
}

Strings ServiceFlags::misspelt_variables() {
  Strings known = {"GPUREADY_TOKEN"};
  for (const Option& option : options()) known.push_back(variable_for(option));
  Strings misspelt;
  for (const auto& entry : current_environment()) {
    if (has(known, entry.first)) continue;
    const auto meant =
        std::ranges::find_if(known, [&](const auto& name) { return nearly_same(lower(entry.first), lower(name)); });
    if (meant != known.end()) misspelt.push_back(format("{} is not a setting; {} is", entry.first, *meant));
  }
  return misspelt;
}

}  // namespace gpuready
