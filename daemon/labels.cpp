#include "daemon/labels.hpp"

#include "base/files.hpp"
#include "base/format.hpp"
#include "daemon/log.hpp"

namespace gpuready {
namespace {

constexpr int64_t kLabelLife = std::chrono::seconds(std::chrono::hours(24)).count();

// At most 63 letters, digits, dots, dashes and underscores, with a letter or digit at each end.
std::string label_value(std::string_view text) {
  std::string value;
  for (const char letter : text) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      value += letter;
    } else if (!value.empty() && std::isalnum(static_cast<unsigned char>(value.back())) != 0) {
      value += contains("._", {&letter, 1}) ? letter : '-';
    }
  }
  value.resize(std::min<size_t>(value.size(), 63));
  return value.substr(0, value.find_last_not_of("._-") + 1);
}

void add_group_labels(const Snapshot& machine, StringMap& labels) {
  for (const Node& node : machine.nodes) {
    if (!node.present) continue;
    if (node.kind == NodeKind::Render) labels.emplace("render-gid", std::to_string(node.gid));
    if (node.kind == NodeKind::Kfd) labels.emplace("kfd-gid", std::to_string(node.gid));
    if (node.kind == NodeKind::Card) labels.emplace("video-gid", std::to_string(node.gid));
  }
}

}  // namespace

std::string feature_labels(const Snapshot& machine, const Health& health) {
  const std::vector<const Gpu*> gpus = machine.bound_gpus();
  StringMap labels = {{"healthy", health.healthy ? "true" : "false"},
                      {"verified", health.verified ? "true" : "false"},
                      {"count", std::to_string(count_cards(gpus))},
                      {"devices", std::to_string(gpus.size())}};
  // Jobs go to a discrete GPU where there is one, so that is the one to describe.
  const auto main = std::ranges::min_element(gpus, {}, &Gpu::integrated);
  if (main != gpus.end()) {
    labels.insert({{"vendor", name_of((*main)->vendor)}, {"target", (*main)->target}, {"name", (*main)->name}});
    for (const KernelModule& module : machine.drivers.loaded) {
      if (module.name == (*main)->driver) labels["driver-version"] = module.version;
    }
  }
  add_group_labels(machine, labels);
  std::string text;
  for (const auto& [name, written] : labels) {
    const std::string value = label_value(written);
    if (!value.empty()) text += format("feature.node.kubernetes.io/gpuready.{}={}\n", name, value);
  }
  return text;
}

void LabelFile::update(const Examination& examination) {
  if (path_.empty() || !examination.report) return;
  const Health health = assess(examination, {}, std::chrono::steady_clock::now());
  const std::string text = feature_labels(examination.report->snapshot, health);
  const int64_t now = std::time(nullptr);
  if (health.status == HealthStatus::Starting || (text == written_ && now < expires_ - kLabelLife / 2)) return;
  // So that the labels do not outlive an uninstalled service for long.
  const Status saved = replace_file(path_, format("# +expiry-time={}\n{}", utc_timestamp(now + kLabelLife), text));
  if (saved) written_ = text;
  if (saved) expires_ = now + kLabelLife;
  if (!std::exchange(failing_, !saved) && !saved) log_line("--labels-file: " + saved.error().message);
}

}  // namespace gpuready
