#include "container/snapshot.hpp"

#include <random>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/interruption.hpp"
#include "docker/archive.hpp"
#include "docker/client.hpp"
#include "docker/flags.hpp"
#include "model/json.hpp"
#include "probe/probe.hpp"
#include "rules/container/engines.hpp"

namespace gpuready {
namespace {

const std::string kHelperFolder = "/.gpuready";
const std::string kStaticHelper = "gpuready-access";

std::string unique_name() { return format("gpuready-{:08x}", std::random_device()()); }

std::string gpus_of_host(const Snapshot& host) {
  return members_to_json({.gpus = host.gpus, .kfd = host.kfd}, {"gpus", "kfd"});
}

// The probe and each stage of a worker have the whole timeout.
std::chrono::milliseconds visit_timeout(const ProbeRequest& request) {
  return 2 * engine_timeout() + 4 * request.timeout();
}

// A worker that is stuck in a driver keeps its container from ending, so an answer counts whatever the status.
Result<Snapshot> helper_answer(const Snapshot& host, const Engine& engine, const ChildResult& ran) {
  auto inside = snapshot_from_json(ran.out);
  if (!inside) return engine_error(engine, ran);
  if (!inside->in_container()) {
    inside->system.container = engine.kind == EngineKind::Docker ? ContainerKind::Docker : ContainerKind::Podman;
  }
  inside->system.selinux_enforcing = host.system.selinux_enforcing;
  inside->containers = {.nvidia_toolkit = host.containers.nvidia_toolkit,
                        .selinux_booleans = host.containers.selinux_booleans,
                        .started_by = engine,
                        .running = inside->containers.running};
  return inside;
}

std::string helper_archive(const std::string& folder) {
  StringMap programs;
  for (const char* name : {"gpuready-access", "gpuready-worker"}) {
    const auto bytes = read_regular_file(helper_path(name).value_or(""), size_t{1} << 30);
    if (bytes) programs[name] = *bytes;
  }
  return tar_of_programs(folder, programs);
}

// Ports, names and labels would clash with the real container, or send it its traffic.
bool is_dropped_for_a_visit(const RunFlag& flag) {
  static const Strings kDropped = words(
      "attach cidfile conmon-pidfile detach detach-keys entrypoint expose interactive ip ip6 label label-file "
      "log-driver log-opt mac-address name network-alias no-healthcheck pidfile publish publish-all replace restart rm "
      "rmi sdnotify sig-proxy tty");
  return has(kDropped, flag.name) || flag.name.starts_with("health");
}

Status pull_if_absent(const Engine& engine, const RunLine& line, const Progress& progress) {
  if (line.value("pull") == "never" || line.enabled("rootfs")) return Done{};
  const Result<bool> is_here = has_image(engine, line.image);
  if (!is_here) return is_here.error();
  if (*is_here) return Done{};
  if (progress) progress("Pulling " + line.image);
  Strings arguments{"pull", "--quiet", "--", line.image};
  if (!line.value("platform").empty()) arguments.insert(arguments.begin() + 1, "--platform=" + line.value("platform"));
  const ChildResult pulled = call_engine(engine, arguments, std::chrono::hours(6));
  if (pulled.succeeded()) return Done{};
  return Error{format("the image {} is not here, and could not be pulled: {}", line.image,
                      engine_error(engine, pulled).message)};
}

class ImageVisit {
 public:
  ImageVisit(const Engine& engine, RunLine line, std::string request, std::chrono::milliseconds timeout)
      : engine_(engine), line_(std::move(line)), request_(std::move(request)), timeout_(timeout) {
    std::erase_if(line_.flags, is_dropped_for_a_visit);
    line_.command = {"visit"};
  }

  [[nodiscard]] ChildResult with_mounted_helpers(const std::string& folder) const {
    const std::string name = unique_name();
    const Strings arguments = command("run", name, read_only_mount(folder, kHelperFolder));
    return cleaned_up(name, wait_on_engine(engine_, arguments, timeout_, request_));
  }

  // A volume takes the copy even where the root is read-only.
  [[nodiscard]] ChildResult with_copied_helpers() const {
    const std::string name = unique_name();
    ChildResult step = call_engine(engine_, command("create", name, RunFlag::of("volume", kHelperFolder)), timeout_);
    if (step.succeeded())
      step = call_engine(engine_, {"cp", "-", name + ':' + kHelperFolder}, timeout_, helper_archive("."));
    if (step.succeeded())
      step = wait_on_engine(engine_, {"start", "--attach", "--interactive", name}, timeout_, request_);
    return cleaned_up(name, step);
  }

 private:
  [[nodiscard]] Strings command(const std::string& verb, const std::string& name, const RunFlag& helpers) const {
    Strings arguments{verb, "--rm", "--interactive", "--no-healthcheck", "--name", name};
    append(arguments, {"--entrypoint", format("{}/{}", kHelperFolder, kStaticHelper)});
    append(arguments, helpers.typed);
    append(arguments, line_.arguments());
    return arguments;
  }

  [[nodiscard]] ChildResult cleaned_up(const std::string& name, ChildResult ran) const {
    if (ran.succeeded()) return ran;
    // Podman's forced removal would first wait ten seconds for the helper to stop.
    if (engine_.kind == EngineKind::Podman) call_engine(engine_, {"kill", name});
    call_engine(engine_, {"rm", "--force", "--volumes", name});
    return ran;
  }

  const Engine& engine_;
  RunLine line_;
  std::string request_;
  std::chrono::milliseconds timeout_;
};

struct FoundContainer {
  Engine engine;
  ContainerState state;
};

Result<FoundContainer> find_container(const Snapshot& host, const ContainerRequest& request) {
  Strings answers;
  for (const Engine& engine : host.containers.engines) {
    if (!request.engine.empty() && !engine.goes_by(request.engine)) continue;
    if (const auto remote = engine_remote(host, engine)) {
      answers.push_back(remote->summary);
      continue;
    }
    const auto state = inspect_container(engine, request.name);
    if (state && state->status == "running") return FoundContainer{engine, *state};
    answers.push_back(state ? format("the container {} is {}, not running", request.name, state->status)
                            : state.error().message);
  }
  return Error{answers.empty() ? engine_missing(host, request.engine).summary : join(answers, "; ")};
}

// Returns the folder. A read-only root refuses the copy, but the image's own tar can fill a tmpfs.
Result<std::string> copy_helpers_into(const Engine& engine, const std::string& container) {
  const std::string folder = '.' + unique_name();
  const std::string archive = helper_archive(folder);
  const ChildResult copied = call_engine(engine, {"cp", "-", container + ":/"}, engine_timeout(), archive);
  if (copied.succeeded()) return '/' + folder;
  const auto as_root = [&](const Strings& command, const std::string& input = "") {
    Strings arguments{"exec", "--interactive", "--user=0", container};
    append(arguments, command);
    return call_engine(engine, arguments, engine_timeout(), input).succeeded();
  };
  // Podman runs no program from /dev, and Docker none from a --tmpfs.
  for (const char* tmpfs : {"/tmp", "/dev"}) {
    std::string path = format("{}/{}", tmpfs, folder);
    if (as_root({"tar", "-xf", "-", "-C", tmpfs}, archive) && as_root({format("{}/{}", path, kStaticHelper), "ping"}))
      return path;
    as_root({"rm", "-rf", path});
  }
  return Error{format("nothing can be copied into this container, so verify its image with the same flags instead: {}",
                      engine_error(engine, copied).message)};
}

}  // namespace

Result<Snapshot> snapshot_of_launch(const Snapshot& host, const Engine& engine, const RunLine& line,
                                    const ImageRequest& request, const Progress& progress) {
  const auto helper = helper_path(kStaticHelper);
  if (!helper) return helper.error();
  if (const Status pulled = pull_if_absent(engine, line, progress); !pulled) return pulled.error();
  if (progress) progress("Running the doctor in " + line.image);
  const ImageVisit visit(engine, line, request_for_helper(host, request.probe, request.inspect ? line.image : ""),
                         visit_timeout(request.probe));
  const HeldInterruption until_removed;
  ChildResult ran = visit.with_mounted_helpers(parent_path(*helper));
  // SELinux, a snap, a strict umask and a daemon outside this container each keep a mount from working.
  const bool mount_failed = contains(ran.err, kHelperFolder) || contains(ran.err, parent_path(*helper));
  if (ran.out.empty() && mount_failed) ran = visit.with_copied_helpers();
  return helper_answer(host, engine, ran);
}

Result<Snapshot> snapshot_of_image(const ImageRequest& request, const Progress& progress) {
  const auto own = parse_run_line(request.run_arguments);
  if (!own) return own.error();
  const auto host = probe_machine(plan_probe(request.probe));
  if (!host) return host.error();
  const auto plan = plan_beside(*host, request.plan, *own);
  if (!plan) return plan.error();
  if (plan->engine.program.empty()) return Error{engine_missing(*host, request.plan.engine).summary};
  if (const auto remote = engine_remote(*host, plan->engine)) return Error{remote->summary};
  return snapshot_of_launch(*host, plan->engine, request.as_given ? *own : with_plan(*own, *plan), request, progress);
}

Result<Snapshot> snapshot_of_sidecar(const Snapshot& host, const std::string& socket_path, const Strings& gpus,
                                     const ProbeRequest& request) {
  const auto helper = helper_path(kStaticHelper);
  if (!helper) return helper.error();
  Strings command = {*helper, "enter", socket_path};
  for (const Node& node : host.nodes) {
    const bool serves = node.gpus.empty() || std::ranges::find_first_of(node.gpus, gpus) != node.gpus.end();
    if (serves && node.kind != NodeKind::Card) command.push_back(node.path);
  }
  // CUDA needs a MIG instance's capabilities. The first two are those that configure and monitor MIG.
  for (const std::string& path : glob_paths("/dev/nvidia-caps/nvidia-cap*")) {
    if (!path.ends_with("-cap1") && !path.ends_with("-cap2")) command.push_back(path);
  }
  ProbeRequest inside = request;
  inside.settings["host"] = gpus_of_host(host);
  const ChildResult ran =
      run_child({.argv = command, .input = request_to_json(inside), .timeout = visit_timeout(request)});
  if (auto snapshot = snapshot_from_json(ran.out)) return snapshot;
  return Error{ran.err.empty() ? "the visit to the sidecar " + ran.describe() : trim(ran.err)};
}

std::string request_for_helper(const Snapshot& host, ProbeRequest request, const std::string& inspected_image) {
  request.settings["host"] = gpus_of_host(host);
  if (!inspected_image.empty()) request.settings[kInspectImageSetting] = inspected_image;
  request.find_programs = true;
  return request_to_json(request);
}

Status require_running_container(const ContainerRequest& request) {
  const auto host = probe_machine(plan_probe(request.probe));
  return host ? find_container(*host, request).status() : host.error();
}

Result<Snapshot> snapshot_of_container(const ContainerRequest& request, const Progress& progress) {
  if (const auto helper = helper_path(kStaticHelper); !helper) return helper.error();
  const auto host = probe_machine(plan_probe({.quick = request.probe.quick, .timeout_ms = request.probe.timeout_ms}));
  if (!host) return host.error();
  const auto found = find_container(*host, request);
  if (!found) return found.error();
  const auto& [engine, state] = *found;
  if (progress) progress("Running the doctor in " + request.name);
  const HeldInterruption until_removed;
  const auto folder = copy_helpers_into(engine, state.id);
  if (!folder) return folder.error();
  const std::string helper = format("{}/{}", *folder, kStaticHelper);
  const std::string input = request_for_helper(*host, request.probe, request.inspect ? state.image : "");
  Strings visit{"exec", "--interactive", state.id,
                helper, "visit",         request.pid ? std::to_string(*request.pid) : "workload"};
  ChildResult ran = wait_on_engine(engine, visit, visit_timeout(request.probe), input);
  // The workload may be another user than the one that the container starts as.
  if (ran.out.empty() && contains(ran.err, "EPERM")) {
    visit.insert(visit.begin() + 1, "--user=0");
    ran = wait_on_engine(engine, visit, visit_timeout(request.probe), input);
  }
  call_engine(engine, {"exec", "--user=0", state.id, helper, "leave"});
  auto inside = helper_answer(*host, engine, ran);
  if (!inside) return Error{format("the doctor could not run in {}: {}", request.name, inside.error().message)};
  if (auto& running = inside->containers.running) {
    running->name.text = request.name;
    running->image.text = state.image;
  }
  return inside;
}

}  // namespace gpuready
