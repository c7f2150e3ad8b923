#include "report/metrics.hpp"

#include <set>

#include "base/format.hpp"
#include "base/version.hpp"

namespace gpuready {
namespace {

using MetricLabels = std::vector<std::pair<std::string_view, std::string>>;

struct Metric {
  std::string_view name;  // Without the prefix. A counter's ends in _total.
  std::string_view help;
};

// Gathers samples in any order, and writes each family together.
class Exposition {
 public:
  void add(const Metric& metric, const MetricLabels& labels, double value) {
    std::string series = format("gpuready_{}", metric.name);
    Strings pairs;
    for (const auto& [label, text] : labels) {
      pairs.push_back(
          format("{}=\"{}\"", label, replace_all(replace_all(printable(text), "\\", "\\\\"), "\"", "\\\"")));
    }
    if (!pairs.empty()) series += '{' + join(pairs, ",") + '}';
    // Prometheus refuses a whole scrape for one series that is repeated.
    if (!seen_.insert(series).second) return;
    std::string& family = families_[metric.name];
    if (family.empty()) {
      family = format("# HELP gpuready_{0} {1}\n# TYPE gpuready_{0} {2}\n", metric.name, metric.help,
                      metric.name.ends_with("_total") ? "counter" : "gauge");
    }
    family += format("{} {}\n", series, value);
  }

  void add_flag(const Metric& metric, const MetricLabels& labels, bool value) { add(metric, labels, value ? 1 : 0); }

  template <class Number>
  void add_known(const Metric& metric, const MetricLabels& labels, const std::optional<Number>& value) {
    if (value) add(metric, labels, static_cast<double>(*value));
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& family : families_) all += family.second;
    return all;
  }

 private:
  std::map<std::string_view, std::string> families_;
  std::set<std::string> seen_;
};

void add_service_metrics(const ServiceStatus& status, Exposition& out) {
  const Health& health = status.health;
  out.add({"build_info", "The version of gpuready."}, {{"version", std::string(product_version())}}, 1);
  out.add_flag({"healthy", "Whether /healthz answers 200."}, {}, health.healthy);
  out.add_flag({"verified", "Whether a kernel has passed on each usable GPU."}, {}, health.verified);
  for (const std::string& name : all_names<HealthStatus>()) {
    out.add_flag({"status", "1 for the status that /healthz gives."}, {{"status", name}},
                 name == name_of(health.status));
  }
  if (!status.held_back.empty()) {
    out.add({"held_back", "1 while the brake keeps this node in service despite this cause."},
            {{"id", status.held_back}}, 1);
  }
  out.add({"checks_total", "Checks since the service started."}, {}, static_cast<double>(status.checks));
  out.add({"kernel_runs_total", "Runs of the kernel since then."}, {}, static_cast<double>(status.kernel_runs));
}

void add_gpu_metrics(const GpuStatus& row, const Snapshot& machine, Exposition& out) {
  const Gpu& gpu = row.gpu;
  const MetricLabels labels = {{"gpu", gpu.id}};
  out.add({"gpu_info", "Each GPU or partition."},
          {{"gpu", gpu.id},
           {"card", gpu.card()},
           {"index", row.lost ? "" : std::to_string(gpu.index)},
           {"vendor", name_of(gpu.vendor)},
           {"name", gpu.name},
           {"target", gpu.target},
           {"driver", gpu.driver},
           {"uuid", gpu.uuid.text}},
          1);
  if (machine.withheld(gpu)) return;
  out.add_flag({"gpu_healthy", "Whether /healthz/GPU answers 200."}, labels, row.health.healthy);
  out.add_flag({"gpu_verified", "Whether the last kernel passed on it."}, labels, row.health.verified);
  out.add_flag({"gpu_asleep", "Whether it is suspended, and its sensors are left alone."}, labels, gpu.asleep);
  out.add_flag({"gpu_kernel_deferred", "Whether its kernel waits for a job to end."}, labels, row.kernel_deferred);
  out.add_known({"gpu_last_pass_timestamp_seconds", "When a kernel last passed on it."}, labels, row.last_pass);
}

void add_sensor_metrics(const CardHealth& card, Exposition& out) {
  const MetricLabels labels = {{"card", card.card}};
  for (const Temperature& reading : card.temperatures) {
    const MetricLabels sensor = {{"card", card.card}, {"sensor", reading.sensor}};
    out.add({"temperature_celsius", "Each of the card's sensors."}, sensor, reading.celsius);
    out.add_known({"temperature_critical_celsius", "The card's own limit for that sensor."}, sensor, reading.critical);
  }
  if (card.busy_percent) out.add({"busy_ratio", "The card's load, from 0 to 1."}, labels, *card.busy_percent / 100.0);
  out.add_known({"memory_used_bytes", "The card's memory in use."}, labels, card.memory_used);
  out.add_known({"memory_size_bytes", "All of the card's memory."}, labels, card.memory_total);
  out.add_known({"power_watts", "The power that the card draws."}, labels, card.power_watts);
  out.add_known({"power_limit_watts", "The most that it may draw."}, labels, card.power_limit_watts);
  out.add_known({"processes", "Processes that compute on the card."}, labels, card.processes);
  out.add_known({"ecc_correctable_errors_total", "Memory errors that were corrected."}, labels, card.ecc_correctable);
  out.add_known({"ecc_uncorrectable_errors_total", "Memory errors that could not be corrected."}, labels,
                card.ecc_uncorrectable);
  out.add_known({"ecc_deferred_errors_total", "Memory errors that were marked as poison."}, labels, card.ecc_deferred);
  out.add_known({"pcie_replays_total", "PCIe packets that had to be sent again."}, labels, card.pcie_replays);
  out.add_known({"fabric_links", "The XGMI links or NVLinks that are up."}, labels, card.fabric_links);
  if (!card.link) return;
  out.add({"pcie_lanes", "The link's width."}, labels, card.link->width);
  out.add({"pcie_max_lanes", "The card's greatest width."}, labels, card.link->max_width);
  out.add({"pcie_transfers_per_second", "The link's speed, which falls at idle."}, labels, card.link->speed * 1e9);
  out.add({"pcie_max_transfers_per_second", "The card's greatest speed."}, labels, card.link->max_speed * 1e9);
}

// A driver that is part of the kernel has no version of its own.
std::string driver_version(const Snapshot& machine, const Gpu& gpu) {
  const KernelModule* module = machine.drivers.module(gpu.driver);
  if (!gpu.bound()) return "";
  return module == nullptr || module->version.empty() ? machine.system.kernel : module->version;
}

void add_card_info(const GpuStatus& row, const Snapshot& machine, Exposition& out) {
  using namespace card_setting;
  const Gpu& gpu = row.gpu;
  const CardHealth* card = machine.health.card(gpu.card());
  const StringMap settings = card == nullptr ? StringMap{} : card->settings;
  const std::string firmware = kFirmware;
  out.add({"card_info", "Each physical card, its versions and its modes."},
          {{"card", gpu.card()},
           {"uuid", gpu.identity()},
           {"vendor", name_of(gpu.vendor)},
           {"name", gpu.name},
           {"driver", gpu.driver},
           {"driver_version", driver_version(machine, gpu)},
           {"vbios", lookup(settings, kVbios)},
           {"firmware", lookup(settings, firmware + (gpu.vendor == Vendor::Nvidia ? "gsp" : "smc"))},
           {"performance_level", lookup(settings, kPerformanceLevel)},
           {"compute_partition", lookup(settings, kComputePartition)},
           {"memory_partition", lookup(settings, kMemoryPartition)}},
          1);
  for (const auto& [key, version] : settings) {
    if (!key.starts_with(firmware)) continue;
    out.add({"firmware_info", "Each version of each part's firmware that some card here has."},
            {{"part", key.substr(firmware.size())}, {"version", version}}, 1);
  }
  if (card != nullptr) add_sensor_metrics(*card, out);
}

// One series for a card, however many partitions it has. With no card, the finding concerns the machine.
void add_problem_metrics(const ServiceStatus& status, const Report& report, Exposition& out) {
  const auto add = [&](const std::string& card, const std::string& id, const char* effect) {
    out.add({"problem", "1 for each error and warning of a card. The effect is fault, warning or silenced."},
            {{"id", id}, {"card", card}, {"effect", effect}}, 1);
  };
  const auto add_all = [&](const std::string& card, const Health& health) {
    for (const auto& [ids, effect] :
         {std::pair{&health.ids, "fault"}, {&health.warnings, "warning"}, {&health.silenced, "silenced"}}) {
      for (const std::string& id : *ids) {
        const auto is_of_machine = [&](const Finding& one) { return name_of(one.id) == id && one.gpus.empty(); };
        const bool of_machine =
            std::ranges::any_of(report.findings, is_of_machine) || std::ranges::any_of(report.faults, is_of_machine);
        if (of_machine == card.empty()) add(card, id, effect);
      }
    }
  };
  add_all("", status.health);
  for (const GpuStatus& row : status.cards) add_all(row.gpu.card(), row.health);
}

void add_version_metrics(const Snapshot& machine, Exposition& out) {
  out.add({"system_info", "The operating system and its kernel."},
          {{"os", machine.system.os_name}, {"kernel", machine.system.kernel}}, 1);
  std::set<Api> named;
  for (const Runtime& runtime : machine.runtimes) {
    if (runtime.version.empty() || !named.insert(runtime.name).second) continue;
    out.add({"runtime_info", "The runtime that the kernel uses for each API."},
            {{"runtime", name_of(runtime.name)}, {"version", runtime.version}}, 1);
  }
}

void add_report_metrics(const Report& report, Exposition& out) {
  const Snapshot& machine = report.snapshot;
  out.add({"gpus", "Physical GPUs that are bound to a driver."}, {},
          static_cast<double>(count_cards(machine.bound_gpus())));
  out.add({"unchecked", "Things that the last check could not read."}, {},
          static_cast<double>(machine.unchecked.size()));
  out.add_flag({"kernel_log_readable", "Whether hangs and resets can be seen."}, {}, machine.kernel_log.readable);
  for (const Finding& finding : report.findings) {
    for (const std::string& gpu : finding.gpus.empty() ? Strings{""} : finding.gpus) {
      out.add({"finding", "1 for each finding that stands; gpu is empty if it concerns the machine."},
              {{"id", name_of(finding.id)}, {"severity", name_of(finding.severity)}, {"gpu", gpu}}, 1);
    }
  }
  add_version_metrics(machine, out);
}

}  // namespace

std::string render_metrics(const ServiceStatus& status) {
  Exposition out;
  add_service_metrics(status, out);
  if (status.report == nullptr) return out.text();
  out.add({"result_age_seconds", "Time since a check last read every GPU."}, {}, status.health.age_seconds);
  add_report_metrics(*status.report, out);
  add_problem_metrics(status, *status.report, out);
  const Snapshot& machine = status.report->snapshot;
  for (const GpuStatus& row : status.gpus) add_gpu_metrics(row, machine, out);
  for (const GpuStatus& row : status.cards) {
    add_card_info(row, machine, out);
    if (machine.withheld(row.gpu)) continue;
    out.add_flag({"card_healthy", "Whether all of the card's partitions are healthy."}, {{"card", row.gpu.card()}},
                 row.health.healthy);
  }
  return out.text();
}

}  // namespace gpuready
