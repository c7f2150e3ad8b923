// gpuready-serve: what `gpuready serve` becomes. Its settings arrive on standard input, already checked.

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "base/deadline.hpp"
#include "base/format.hpp"
#include "base/unix_address.hpp"
#include "base/version.hpp"
#include "daemon/amd_health.hpp"
#include "daemon/call.hpp"
#include "daemon/http/fetch.hpp"
#include "daemon/http/grpc_server.hpp"
#include "daemon/http/server.hpp"
#include "daemon/kubernetes/node.hpp"
#include "daemon/labels.hpp"
#include "daemon/log.hpp"
#include "daemon/messages.hpp"
#include "daemon/monitor.hpp"
#include "daemon/routes.hpp"
#include "daemon/small_process.hpp"
#include "daemon/state_store.hpp"
#include "probe/nvidia_driver_watch.hpp"

namespace gpuready {
namespace {

constexpr int kExitRefused = 2;

// Through _exit, since other threads still run. The kernel ends their children, and the state file is never half made.
[[noreturn]] void give_up(const Error& error) {
  log_line(error.message);
  ::_exit(kExitRefused);
}

template <class T>
T or_give_up(Result<T> result) {
  if (!result) give_up(result.error());
  return std::move(*result);
}

template <class T>
T read_input() {
  if (::isatty(STDIN_FILENO) != 0) give_up({"this is a helper; run `gpuready serve`"});
  return or_give_up(from_message<T>(or_give_up(read_all(STDIN_FILENO, "standard input"))));
}

int make_one_call() {
  const auto response = fetch(read_input<HttpCall>());
  const Status written =
      response ? write_all(STDOUT_FILENO, to_message(*response)) : write_all(STDERR_FILENO, response.error().message);
  return response && written ? EXIT_SUCCESS : std::max(response.error().code, EXIT_FAILURE);
}

// An account with nowhere to write can still serve, unless it named the folder itself.
std::string choose_state_folder(const ServiceSettings& settings) {
  const auto folder = writable_state_folder(settings.state_dir);
  if (folder) return *folder;
  if (!settings.state_dir.empty()) give_up({"--state-dir: " + folder.error().message});
  log_line(format("faults will not outlast a restart ({}); name a folder with --state-dir", folder.error().message));
  return "";
}

// A token that was withdrawn must not go on working, so with no usable file nobody is let in.
std::optional<std::string> current_token(const ServiceSettings& settings) {
  if (settings.token_file.empty()) return settings.token;
  const auto token = read_token_file(settings.token_file);
  return token ? std::optional(*token) : std::nullopt;
}

// Until there is a result, a caller waits: any answer would offer a GPU that is known to be faulty.
[[noreturn]] void serve_amd_health(FileDescriptor listener, const Monitor& monitor, const KubernetesNode* node,
                                   const std::string& state_folder) {
  while (!monitor.latest()->report) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  AmdHealth health(state_folder);
  serve_grpc(std::move(listener), kAmdHealthMethod, [&] {
    return health.answer(*monitor.latest(), node == nullptr || node->brake_passed(), std::chrono::steady_clock::now());
  });
}

FileDescriptor open_amd_health_socket() {
  static_cast<void>(make_directories(parent_path(kAmdHealthSocket)));
  auto listener = listen_at(kAmdHealthSocket);
  if (!listener) {
    const bool taken = listener.error().code == EADDRINUSE;
    give_up(
        {format("--amd-health-socket: {}{}", listener.error().message, taken ? "; AMD's exporter may have it" : "")});
  }
  ::chmod(kAmdHealthSocket, 0600);
  return std::move(*listener);
}

[[noreturn]] void serve(const ServiceSettings& settings) {
  set_time_limit(settings.probe.timeout());
  std::optional<TlsIdentity> tls;
  if (!settings.tls_cert.empty()) tls = or_give_up(TlsIdentity::load(settings.tls_cert, settings.tls_key));
  std::unique_ptr<KubernetesNode> node;
  // The device plugin acts on the socket, so the brake counts there too.
  if (settings.edits_node() || (settings.amd_health_socket && !settings.node_name.empty())) {
    node = std::make_unique<KubernetesNode>(or_give_up(KubernetesApi::find()), settings);
  }
  FileDescriptor listener = or_give_up(listen_on(settings.listen.host, settings.listen.port));

  const std::string state_folder = choose_state_folder(settings);
  Monitor monitor(settings, state_folder);
  const Policy policy = settings.policy();
  const auto handler = [&](const HttpRequest& request) {
    const Instant now = std::chrono::steady_clock::now();
    return route(request, {*monitor.latest(), policy, monitor.alive(now), now, node ? node->held_back() : "",
                           [&](const Strings& gpus) { return monitor.request_kernel(gpus); }});
  };
  auto local = listen_at(local_socket_name(settings.listen));
  if (!local) log_line(local.error().message + "; `gpuready check` will run the quick checks instead of asking");
  HttpServer server(std::move(listener), std::move(local).value_or(FileDescriptor()), std::move(tls), handler,
                    [&] { return current_token(settings); });
  if (settings.amd_health_socket) {
    std::thread(serve_amd_health, open_amd_health_socket(), std::cref(monitor), node.get(), state_folder).detach();
  }
  log_line(format("version {} serves on {}", product_version(), to_url(settings.listen, !settings.tls_cert.empty())));

  std::thread([&] {
    LabelFile labels(settings.labels_file);
    const NvidiaDriverWatch driver;
    give_up(monitor.run([&](const Examination& examination) {
      labels.update(examination);
      if (examination.checks == 1) release_startup_pages();
      if (settings.as_host && variable("KUBERNETES_SERVICE_HOST") && driver.was_replaced()) {
        give_up({NvidiaDriverWatch::kReasonToEnd});
      }
    }));
  }).detach();
  if (node) std::thread([&] { node->keep_informed([&] { return monitor.latest(); }); }).detach();
  server.run();
}

void prepare_process() {
  keep_heap_small();
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  // Handlers, because a container's first process ignores signals that have none.
  for (const int signal : {SIGTERM, SIGINT}) std::signal(signal, [](int) { ::_exit(EXIT_SUCCESS); });
}

}  // namespace
}  // namespace gpuready

int main(int argc, char** argv) {
  using namespace gpuready;
  prepare_process();
  if (argc == 2 && std::string_view(argv[1]) == kCallArgument) return make_one_call();
  serve(read_input<ServiceSettings>());
}
