#include "probe/core/service.hpp"

#include "base/files.hpp"
#include "base/format.hpp"
#include "base/version.hpp"
#include "probe/core/subject.hpp"
#include "probe/core/unit_file.hpp"
#include "probe/variables.hpp"

namespace gpuready {
namespace {

constexpr uint32_t kFirstDynamicUid = 61184;

// Before version 253, ProtectClock= added a DeviceAllow= entry, and any entry shuts out every other device.
bool protect_clock_closes_devices() {
  for (const char* pattern :
       {"/usr/lib*/systemd/libsystemd-shared-*.so", "/usr/lib/*/systemd/libsystemd-shared-*.so"}) {
    for (const std::string& path : glob_paths(pattern)) return Version(base_name(path)) < Version("253");
  }
  return false;
}

ServiceSandbox read_sandbox(const std::string& unit, const Strings& files, const UnitSettings& settings) {
  ServiceSandbox sandbox{.unit = unit,
                         .files = files,
                         .private_devices = settings.enabled("PrivateDevices"),

                         .dynamic_user = settings.enabled("DynamicUser"),
                         .device_allow = settings.all("DeviceAllow")};
  for (const std::string& path : settings.items("InaccessiblePaths")) {
    sandbox.inaccessible_paths.push_back(path.substr(path.starts_with('-') ? 1 : 0));
  }
  const std::string policy = settings.last("DevicePolicy");
  if (policy == "closed" || policy == "strict") {
    sandbox.policy_cause = "DevicePolicy=" + policy;
  } else if (!sandbox.device_allow.empty()) {
    sandbox.policy_cause = "DeviceAllow=" + sandbox.device_allow.front();
  } else if (settings.enabled("ProtectClock") && protect_clock_closes_devices()) {
    sandbox.policy_cause = "ProtectClock=yes";
  }
  if (!sandbox.policy_cause.empty()) sandbox.device_policy = policy == "strict" ? policy : "closed";
  return sandbox;
}

StringMap service_variables(const UnitSettings& settings) {
  StringMap variables;
  // Quotes that are left in an item are part of its value.
  for (const std::string& item : settings.items("Environment")) {
    const size_t equals = item.find('=');
    if (equals != std::string::npos) variables[item.substr(0, equals)] = item.substr(equals + 1);
  }
  for (const std::string& entry : settings.all("EnvironmentFile")) {
    for (const std::string& path : glob_paths(entry.substr(entry.starts_with('-') ? 1 : 0))) {
      for (const auto& [name, value] : assignments(read_regular_file(path).value_or(""))) variables[name] = value;
    }
  }
  for (const std::string& name : settings.items("UnsetEnvironment")) variables.erase(name);
  return gpu_variables(std::move(variables));
}

std::optional<uint32_t> group_by_name_or_number(const std::string& group) {
  if (const auto number = parse_unsigned(group)) return static_cast<uint32_t>(*number);
  return group.empty() ? std::nullopt : find_group(group);
}

Result<Subject> service_account(const std::string& unit, const UnitSettings& settings) {
  const size_t at = unit.find('@');
  const std::string instance = at == std::string::npos ? "" : unit.substr(at + 1, unit.rfind('.') - at - 1);
  const std::string user = replace_all(replace_all(settings.last("User"), "%i", instance), "%I", instance);
  const bool dynamic = settings.enabled("DynamicUser");
  if (const auto account = find_account(user.empty() && !dynamic ? "0" : user)) {
    return subject_of(*account, SubjectKind::Service);
  }
  if (!dynamic && !parse_unsigned(user)) {
    return Error{format("--for-service: {} runs as '{}', and there is no such user", unit, user)};
  }
  const auto id = static_cast<uint32_t>(parse_unsigned(user).value_or(kFirstDynamicUid));
  return Subject{.kind = SubjectKind::Service, .uid = id, .gid = id, .home = {"/"}};
}

std::optional<ProcessStatus> running_process(const std::string& unit, uint32_t uid) {
  for (const char* slice : {"system.slice", "system.slice/*.slice", "systemd/system.slice"}) {
    for (const std::string& list : glob_paths(format("/sys/fs/cgroup/{}/{}/cgroup.procs", slice, glob_escape(unit)))) {
      for (const std::string& pid : words(read_attribute(list).value_or(""))) {
        if (auto status = read_process_status(pid); status && status->uid == uid) return status;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

Result<Subject> read_service(const std::string& name) {
  const std::string unit = name.ends_with(".service") ? name : name + ".service";
  const Strings files = contains(unit, "/") ? Strings{} : find_unit_files(unit);
  if (files.empty()) return Error{format("--for-service: there is no system unit named {}", unit)};
  if (real_path(files.front()) == "/dev/null") return Error{format("--for-service: {} is masked", unit)};
  UnitSettings settings;
  for (const std::string& file : files) {
    const auto text = read_regular_file(file);
    if (!text && real_path(file) != "/dev/null") return text.error();
    settings.add(text.value_or(""));
  }

  auto subject = service_account(unit, settings);
  if (!subject) return subject;
  subject->gid = group_by_name_or_number(settings.last("Group")).value_or(subject->gid);
  for (const std::string& group : settings.items("SupplementaryGroups")) {
    if (const auto gid = group_by_name_or_number(group)) add_once(subject->account_groups, *gid);
  }
  const auto running = running_process(unit, subject->uid);
  subject->groups = running ? running->groups : subject->account_groups;
  subject->environment = service_variables(settings);
  subject->service = read_sandbox(unit, files, settings);
  return subject;
}

}  // namespace gpuready
