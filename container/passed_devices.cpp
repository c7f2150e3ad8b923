#include "container/passed_devices.hpp"

#include "base/version.hpp"
#include "container/planner.hpp"
#include "docker/flags.hpp"
#include "rules/causes.hpp"
#include "rules/container/cdi.hpp"
#include "rules/container/engines.hpp"
#include "rules/fixes.hpp"

namespace gpuready {
namespace {

const Fix kUsePlannedFlags = planned_flags_fix("Use the flags that this machine needs.");

// "all", "2", or "device=0,GPU-3a23,capabilities=compute". Nothing stands for all.
Strings toolkit_choice(const std::string& value) {
  Strings chosen;
  bool in_list = false;
  for (const std::string& field : split(replace_all(replace_all(value, "\"", ""), "'", ""), ',')) {
    if (contains(field, "=")) in_list = field.starts_with("device=");
    if (in_list) chosen.push_back(field.substr(field.find('=') + 1));
  }
  const auto count = parse_unsigned(replace_all(value, "count=", ""));
  for (uint64_t index = 0; index < std::min<uint64_t>(count.value_or(0), 64); ++index) {
    chosen.push_back(std::to_string(index));
  }
  return chosen;
}

class PassedDevicesReader {
 public:
  PassedDevicesReader(const Snapshot& host, const Engine& engine, const RunLine& line)
      : host_(host), engine_(engine), line_(line) {}

  PassedDevices read() {
    for (const RunFlag& flag : line_.flags) {
      const auto paths = paths_of(flag);
      if (flag.name == "device" && paths) read_device(flag, *paths);
      if (flag.name == "device" && is_cdi_name(flag.value)) read_cdi_name(flag, flag.value);
      if (flag.name == "gpus") read_gpus(flag);
    }
    read_vendor_runtime();
    if (line_.enabled("privileged")) append(passed_.nodes, nodes_within("/dev"));
    for (const RunFlag& flag : line_.flags) {
      if (const auto paths = paths_of(flag); paths && flag.name != "device") read_mount(flag, *paths);
    }
    return passed_;
  }

 private:
  [[nodiscard]] Strings nodes_within(const std::string& path) const {
    Strings found;
    for (const Node& node : host_.nodes) {
      if (node.is_device && lies_within(node.path, path)) found.push_back(node.path);
    }
    return found;
  }

  void fault(const RunFlag& flag, const FindingId& id, std::string summary, const std::string& evidence,
             Fix fix = kUsePlannedFlags) {
    passed_.faults.push_back(
        {{.id = id, .summary = std::move(summary), .evidence = {flag.where(), evidence}, .fix = {std::move(fix)}},
         {flag}});
  }

  void read_absent_device(const RunFlag& flag, const std::string& path) {
    if (host_.system.wsl && path != "/dev/dxg") {
      // WSL can have a render node with no GPU behind it, which the probe does not list.
      if (path.starts_with("/dev/dri")) return;
      fault(flag, id::kDeviceNodeMissing, format("WSL has no {}, so the engine refuses to start the container.", path),
            "WSL gives all GPUs through /dev/dxg");
      return;
    }
    Strings present;
    for (const Node& node : host_.nodes) {
      if (node.is_device && node.required) present.push_back(node.path);
    }
    fault(flag, id::kDeviceNodeMissing,
          format("This host has no {}, so the engine refuses to start the container.", path),
          present.empty() ? "it has no GPU node at all" : "it has " + listed(present, 6));
  }

  void read_device(const RunFlag& flag, const BindMount& paths) {
    // The snapshot lists neither the links in /dev/dri/by-path nor the card nodes of mere display adapters.
    const std::string source = resolved_device(paths.source);
    const Strings nodes = nodes_within(source);
    const bool is_listed = source == "/dev/dri" || !source.starts_with("/dev/dri/") || contains(source, "/renderD");
    if (nodes.empty() && is_gpu_path(source) && is_listed) read_absent_device(flag, source);
    if (nodes.empty()) return;
    append(passed_.named, nodes);
    append(passed_.nodes, nodes);
    const std::string access = split(flag.value, ':').back();
    const Node* node = host_.node(source);
    const Gpu* gpu = node == nullptr || node->gpus.empty() ? nullptr : host_.gpu(node->gpus.front());
    if (!access.starts_with('/') && !(contains(access, "r") && contains(access, "w")) && !engine_.rootless) {
      fault(flag, id::kDeviceCgroupDenied, format("{} is passed without the right to read and write it.", source),
            "GPU runtimes open their nodes with O_RDWR", {"Leave out the permissions, or give rw."});
    } else if (gpu != nullptr && gpu->vendor == Vendor::Amd && node->required && paths.target != source) {
      fault(flag, id::kDeviceNumberStale, format("ROCm does not find {} under the name {}.", source, paths.target),
            "it opens the node that KFD's topology names", {format("Pass it under its own name: --device {}", source)});
    }
  }

  // "/dev/dri/by-path/pci-0000:03:00.0-render".
  [[nodiscard]] std::string resolved_device(const std::string& path) const {
    for (const Gpu& gpu : host_.gpus) {
      if (path == format("/dev/dri/by-path/pci-{}-render", gpu.pci)) return gpu.render_node;
    }
    return path;
  }

  // A mount shows the node, but the device cgroup stays closed. A rootless engine has no device cgroup.
  void read_mount(const RunFlag& flag, const BindMount& paths) {
    if (paths.source != paths.target || (paths.source != "/dev" && !is_gpu_path(paths.source))) return;
    Strings nodes = nodes_within(paths.source);
    const bool allowed = engine_.rootless || !line_.values("device-cgroup-rule").empty();
    // Beside --device it is there for the links, or for other devices.
    if (!allowed && std::ranges::find_first_of(nodes, passed_.nodes) != nodes.end()) return;
    if (paths.source != "/dev") append(passed_.named, nodes);
    append(passed_.nodes, nodes);
    const bool needed = std::ranges::any_of(nodes, [&](const std::string& path) { return host_.node(path)->required; });
    if (allowed || !needed) return;
    fault(flag, id::kDeviceCgroupDenied,
          format("{} is mounted as a volume, which shows the nodes but does not let the "
                 "container open them.",
                 paths.source),
          "only --device adds a rule to the device cgroup", planned_flags_fix("Pass the nodes as devices."));
    if (paths.source == "/dev") passed_.faults.back().flags.clear();
  }

  void read_cdi_name(const RunFlag& flag, const std::string& name) {
    const std::string kind = name.substr(0, name.find('='));
    if (!contains(kind, "/gpu")) return;
    const auto match = find_cdi_device(host_, engine_, name);
    if (match) {
      append(passed_.named, match->device->nodes);
      append(passed_.nodes, match->device->nodes);
      if (applies_cdi_groups(engine_)) append(passed_.cdi_groups, match->device->groups);
    }
    Strings offered;
    for (const CdiSpec& spec : host_.containers.cdi_specs) {
      if (match ? match->spec != &spec : !may_describe(spec, kind)) continue;
      if (const auto broken = cdi_spec_fault(host_, engine_, spec)) {
        passed_.faults.push_back({*broken, {flag}});
        return;
      }
      for (const CdiDevice& device : spec.devices) offered.push_back(device.name);
    }
    if (match) return;
    fault(flag, id::kDeviceNotPassed,
          format("No CDI spec that {} reads has the device {}.", describe_engine(engine_), name),
          offered.empty() ? format("there is no spec of the kind {}", kind) : "the specs have " + listed(offered, 8));
  }

  void give_vendor_gpus(Vendor vendor, const Strings& choice) {
    const std::vector<const Gpu*> gpus = host_.bound_gpus(vendor);
    Strings ids;
    for (size_t index = 0; index < gpus.size(); ++index) {
      if (has(choice, std::to_string(index)) || has(choice, gpus[index]->uuid.text)) ids.push_back(gpus[index]->id);
    }
    if (ids.empty()) ids = ids_of(gpus);
    for (const Node& node : host_.nodes) {
      if (std::ranges::find_first_of(node.gpus, ids) == node.gpus.end()) continue;
      passed_.named.push_back(node.path);
      passed_.nodes.push_back(node.path);
    }
  }

  void read_gpus(const RunFlag& flag) {
    const bool is_docker = engine_.kind == EngineKind::Docker;
    const auto is_at_least = [&](const char* docker, const char* podman) {
      return Version(engine_.version) >= Version(is_docker ? docker : podman);
    };
    const auto has_spec = [&](const char* name) { return find_cdi_device(host_, engine_, name).has_value(); };
    const bool has_nvidia = !host_.bound_gpus(Vendor::Nvidia).empty();
    if (has_nvidia && has_nvidia_hook(host_, engine_)) {
      give_vendor_gpus(Vendor::Nvidia, toolkit_choice(flag.value));
      passed_.through_hook.push_back(flag);
    } else if (has_nvidia && is_at_least("29.2", "5.0") && (!is_docker || has_spec("nvidia.com/gpu=all"))) {
      read_cdi_name(flag, "nvidia.com/gpu=all");
    } else if (is_at_least("29.3", "6.0") && has_spec("amd.com/gpu=all")) {
      read_cdi_name(flag, "amd.com/gpu=all");
    } else if (is_docker && is_at_least("28.3", "") && has(engine_.runtimes, "amd")) {
      give_vendor_gpus(Vendor::Amd, toolkit_choice(flag.value));
    } else if (!has_nvidia) {
      fault(flag, id::kDeviceNotPassed, "--gpus passes no GPU here: it serves NVIDIA's, and this host has none.",
            "other GPUs are passed with --device");
    } else {
      fault(flag, id::kDeviceNotPassed,
            format("--gpus passes no GPU here: {} cannot serve it.", describe_engine(engine_)),
            is_docker ? "it needs NVIDIA's container toolkit, set up for this engine" : "Podman ignores it before 5.0");
    }
  }

  // The vendors' runtimes read a variable, which their images set.
  void read_vendor_runtime() {
    const std::string asked = line_.value("runtime");
    const std::string runtime = asked.empty() ? engine_.oci_runtime : asked;
    const Vendor vendor = enum_named<Vendor>(runtime).value_or(Vendor::None);
    if (vendor != Vendor::Nvidia && vendor != Vendor::Amd) return;
    const auto choice = line_.variable(vendor == Vendor::Amd ? "AMD_VISIBLE_DEVICES" : "NVIDIA_VISIBLE_DEVICES");
    const auto flag = std::ranges::find(line_.flags, "runtime", &RunFlag::name);
    const bool is_known = engine_.kind == EngineKind::Docker && !engine_.program.empty();
    if (flag != line_.flags.end() && is_known && !has(engine_.runtimes, runtime)) {
      fault(*flag, id::kDeviceNotPassed,
            format("Docker has no runtime named {}, and refuses to start the container.", runtime),
            "the vendor's container toolkit registers it in daemon.json");
    } else if (choice ? !has(Strings{"", "void", "none"}, *choice) : !asked.empty()) {
      give_vendor_gpus(vendor, split(choice.value_or(""), ','));
    }
  }

  const Snapshot& host_;
  const Engine& engine_;
  const RunLine& line_;
  PassedDevices passed_;
};

}  // namespace

PassedDevices read_passed_devices(const Snapshot& host, const Engine& engine, const RunLine& line) {
  return PassedDevicesReader(host, engine, line).read();
}

std::string chosen_gpus(const Snapshot& host, const PassedDevices& passed) {
  std::vector<const Gpu*> gpus = host.bound_gpus();
  std::erase_if(gpus, [&](const Gpu* gpu) { return !has(passed.named, gpu->own_node()); });
  return join(ids_of(gpus), ",");
}

bool is_gpu_path(std::string_view path) {
  if (path.starts_with("/dev/nvidia-caps")) return false;
  return lies_within(path, "/dev/dri") ||
         std::ranges::any_of(words("kfd nvidia dxg mali galcore"),
                             [&](const std::string& name) { return path.starts_with("/dev/" + name); });
}

}  // namespace gpuready
