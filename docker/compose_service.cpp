#include "docker/compose_service.hpp"

#include "base/files.hpp"
#include "base/format.hpp"
#include "docker/compose_variables.hpp"

namespace gpuready {
namespace {

// Compose's keys, with the flag that each stands for.
const StringMap kSingleSettings = {{"user", "user"}, {"privileged", "privileged"}, {"runtime", "runtime"},
                                   {"ipc", "ipc"},   {"shm_size", "shm-size"},     {"userns_mode", "userns"}};
const StringMap kListSettings = {{"devices", "device"},
                                 {"group_add", "group-add"},
                                 {"cap_add", "cap-add"},
                                 {"cap_drop", "cap-drop"},
                                 {"security_opt", "security-opt"},
                                 {"volumes", "volume"},
                                 {"device_cgroup_rules", "device-cgroup-rule"}};
// Settings that are lists of NAME=value, or mappings.
const StringMap kNamedSettings = {{"environment", "env"}, {"annotations", "annotation"}, {"ulimits", "ulimit"}};

std::string setting_text(const Document& item) {
  if (item.is_map() && !item["source"].is_null()) {
    Strings parts{item["source"].text, item["target"].text, item["permissions"].text};
    std::erase(parts, "");
    return join(parts, ":");
  }
  return item.key.empty() || item.is_null() ? item.key + item.text : item.key + '=' + item.text;
}

std::string origin_of(const ComposeProject& project, const std::string& key, const Document& item) {
  const std::string text = item.key == key ? item.text : setting_text(item);
  return trim(
      format("{}: {}: {}", project.place(item), key, text.empty() && item.is_map() ? item["driver"].text : text));
}

std::string intended_key(const std::string& key) {
  const std::string plain = replace_all(lower(key), "-", "_");
  for (const std::string& meant : {plain, plain + 's'}) {
    const bool is_setting = kSingleSettings.contains(meant) || kListSettings.contains(meant) || meant == "gpus";
    if (is_setting && meant != key) return meant;
  }
  return "";
}

// The values of other variables are not expanded: they are often secrets that only the deployment has.
bool may_choose_gpus(std::string_view setting) {
  return starts_with_any(setting, words("HSA_ ROCR_ HIP_ CUDA_ NVIDIA_ AMD_ GPU_ ZE_"));
}

class ServiceReader {
 public:
  explicit ServiceReader(const ComposeProject& project) : project_(project) {}

  Result<RunLine> read(const Document& service) {
    line_.image = expanded(service["image"], service["image"].text);
    for (const Document& file :
         service["env_file"].is_list() ? service["env_file"].items : std::vector{service["env_file"]}) {
      if (!file.is_null()) read_env_file(file.is_map() ? file["path"] : file);
    }
    for (const Document& setting : service.items) read_setting(setting);
    for (const Document& request : service["deploy"]["resources"]["reservations"]["devices"].items)
      read_request(request);
    const Strings entrypoint = service["entrypoint"].texts();
    if (!service["entrypoint"].is_null()) line_.flags.push_back(RunFlag::of("entrypoint", join(entrypoint, " ")));
    line_.command = service["command"].texts();
    if (error_) return *error_;
    return line_;
  }

 private:
  void refuse_at(const Document& value, const std::string& cause) {
    if (!error_) error_ = Error{format("{}: line {}: {}", project_.files.at(value.source), value.line, cause)};
  }

  std::string expanded(const Document& value, const std::string& text) {
    const auto result = interpolate(text, project_.variables);
    if (!result) refuse_at(value, result.error().message);
    return result.value_or("");
  }

  void add(const std::string& name, const std::string& value, const std::string& key, const Document& item) {
    line_.flags.push_back(RunFlag::of(name, value));
    line_.flags.back().origin = origin_of(project_, key, item);
  }

  void read_setting(const Document& setting) {
    const std::string& key = setting.key;
    if (const std::string meant = intended_key(key); !meant.empty()) {
      refuse_at(setting, format("Compose has no key '{}'; it is spelled {}", key, meant));
    } else if (key == "gpus") {
      if (setting.is_scalar()) add("gpus", expanded(setting, setting.text), key, setting);
      for (const Document& request : setting.items) read_request(request);
    } else if (kSingleSettings.contains(key) && !setting.is_null()) {
      if (!setting.is_scalar()) refuse_at(setting, format("{} takes one value, not a list or mapping", key));
      const std::string value = expanded(setting, setting.text);
      if (key != "privileged" || Document::of(value).is_true()) add(kSingleSettings.at(key), value, key, setting);
    } else if (kListSettings.contains(key) || kNamedSettings.contains(key)) {
      read_items(setting);
    }
  }

  void read_items(const Document& setting) {
    const std::string& key = setting.key;
    const bool is_named = kNamedSettings.contains(key);
    if (setting.is_scalar() || (setting.is_map() && !is_named)) {
      refuse_at(setting, format("{} must be a list, with a dash and a space before each item", key));
    }
    for (const Document& item : setting.items) {
      const std::string text = setting_text(item);
      if (!is_named && text.empty() && !item.is_scalar() && key != "volumes") {
        refuse_at(item, format("this item of {} is not text; is there a space after a colon?", key));
      }
      const bool matters = key == "environment" ? may_choose_gpus(text)
                                                : key != "volumes" || contains(text, "/dev") ||
                                                      contains(text, "/usr/lib") || contains(text, "/etc/");
      if (matters) add((is_named ? kNamedSettings : kListSettings).at(key), expanded(item, text), key, item);
    }
  }

  // An entry of `gpus`, or of the devices that `deploy` reserves.
  void read_request(const Document& request) {
    Strings ids = request["device_ids"].texts();
    for (std::string& id : ids) id = expanded(request, id);
    const std::string count = expanded(request, request["count"].text);
    if (expanded(request, request["driver"].text) == "cdi") {
      for (const std::string& id : ids) add("device", id, "GPU request", request);
    } else {
      add("gpus", !ids.empty() ? "device=" + join(ids, ",") : count.empty() ? "all" : count, "GPU request", request);
    }
  }

  // Compose itself names one that is missing or damaged.
  void read_env_file(const Document& name) {
    const std::string path = interpolate(name.text, project_.variables).value_or("");
    const std::string& own = project_.files.at(name.source);
    const auto text =
        read_regular_file(path.starts_with('/') ? path : own.substr(0, own.rfind('/') + 1) + path, kDocumentSizeLimit);
    for (const auto& [variable, value] : read_dotenv(text.value_or(""), project_.variables).value_or({})) {
      if (!may_choose_gpus(variable)) continue;
      line_.flags.push_back(RunFlag::of("env", format("{}={}", variable, value)));
      line_.flags.back().origin = format("{} sets {}", path, variable);
    }
  }

  const ComposeProject& project_;
  RunLine line_;
  std::optional<Error> error_;
};

// Says whether nothing is left of the value.
// NOLINTNEXTLINE(misc-no-recursion): a document's depth is limited.
bool remove_settings(const ComposeProject& project, const Strings& origins, const std::string& key, Document& value) {
  if (has(origins, origin_of(project, key, value)) || has(origins, origin_of(project, "GPU request", value)))
    return true;
  std::vector<Document> kept;
  for (Document& item : value.items) {
    if (!remove_settings(project, origins, key, item)) kept.push_back(std::move(item));
  }
  const bool emptied = kept.empty() && !value.items.empty();
  value.items = std::move(kept);
  return emptied;
}

}  // namespace

Result<RunLine> run_line_of(const ComposeProject& project, const Document& service) {
  return ServiceReader(project).read(service);
}

void remove_from_service(const ComposeProject& project, const RunFlags& flags, Document& service) {
  Strings origins;
  for (const RunFlag& flag : flags) origins.push_back(flag.origin);
  for (Document& setting : std::exchange(service.items, {})) {
    if (!remove_settings(project, origins, setting.key, setting)) service.items.push_back(std::move(setting));
  }
}

}  // namespace gpuready
