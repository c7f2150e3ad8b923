#include "daemon/service_client.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "base/files.hpp"
#include "base/format.hpp"
#include "daemon/call.hpp"
#include "daemon/messages.hpp"
#include "probe/socket_client.hpp"
#include "probe/state_file.hpp"

namespace gpuready {
namespace {

constexpr std::chrono::milliseconds kServiceTimeLimit{900};

std::string health_route(const ServiceSettings& settings, const std::string& selector, Strings query = {}) {
  if (settings.expect_gpus) query.push_back(format("expect-gpus={}", *settings.expect_gpus));
  if (settings.require_kernel) query.emplace_back("require-kernel=yes");
  for (const Api runtime : settings.require_runtimes) query.push_back("require-runtime=" + name_of(runtime));
  for (const std::string& entry : settings.ignore) query.push_back("ignore=" + url_encoded(entry));
  for (const std::string& entry : settings.fail_on) query.push_back("fail-on=" + url_encoded(entry));
  const std::string path = selector.empty() ? "/healthz" : "/healthz/" + url_encoded(selector);
  return query.empty() ? path : path + '?' + join(query, "&");
}

// Any user here could listen on an address of this machine. A name may stand for one.
bool is_another_machines(const std::string& host) {
  sockaddr_in four{.sin_family = AF_INET};
  sockaddr_in6 six{.sin6_family = AF_INET6};
  const bool is_four = ::inet_pton(AF_INET, host.c_str(), &four.sin_addr) == 1;
  if (!is_four && ::inet_pton(AF_INET6, host.c_str(), &six.sin6_addr) != 1) return false;
  const FileDescriptor trial(::socket(is_four ? AF_INET : AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const int bound = is_four ? ::bind(trial.get(), reinterpret_cast<const sockaddr*>(&four), sizeof four)
                            : ::bind(trial.get(), reinterpret_cast<const sockaddr*>(&six), sizeof six);
  return bound != 0 && errno == EADDRNOTAVAIL && !host.starts_with("127.") && host != "::1";
}

Result<HttpResponse> ask_another_machine(const ServiceSettings& settings, const std::string& route) {
  return call_http(
      {.host = settings.listen.host, .port = settings.listen.port, .tls = !settings.tls_cert.empty(), .path = route},
      kServiceTimeLimit);
}

Result<HttpResponse> ask_this_machine(const ServiceSettings& settings, const std::string& route) {
  std::vector<uint32_t> believed{0, ::geteuid()};
  struct stat folder{};
  if (::stat(settings.state_dir.empty() ? kSystemStateFolder : settings.state_dir.c_str(), &folder) == 0) {
    believed.push_back(folder.st_uid);
  }
  const auto answer = ask_socket(local_socket_name(settings.listen), route, kServiceTimeLimit, believed);
  return answer ? Result(HttpResponse{.status = answer->status, .body = answer->body}) : answer.error();
}

Result<std::optional<Health>> health_in(const HttpResponse& response, const std::string& selector) {
  const auto notice = from_message<RouteNotice>(response.body);
  if (response.status == 404 && !selector.empty() && notice) return Error{"--gpus: " + notice->error};
  const auto health = from_message<Health>(response.body);
  return health && contains(response.body, "\"age_seconds\"") ? std::optional(*health) : std::nullopt;
}

}  // namespace

Result<std::optional<Health>> ask_service(const ServiceSettings& settings, const std::string& selector) {
  const std::string route = health_route(settings, selector);
  const auto response = is_another_machines(settings.listen.host) ? ask_another_machine(settings, route)
                                                                  : ask_this_machine(settings, route);
  if (!response) return response.error().code == ETIMEDOUT ? std::optional(Health{}) : std::nullopt;
  return health_in(*response, selector);
}

Result<std::optional<Health>> ask_service_fresh(const ServiceSettings& settings, const std::string& selector) {
  if (is_another_machines(settings.listen.host)) return std::optional<Health>();
  // A kernel that is running may have to run into its deadline first.
  const auto deadline = std::chrono::steady_clock::now() + 4 * settings.probe.timeout() + std::chrono::seconds(5);
  for (uint64_t asked_at = 0; std::chrono::steady_clock::now() < deadline;) {
    const auto response = ask_this_machine(settings, health_route(settings, selector, {format("fresh={}", asked_at)}));
    if (!response) return std::optional<Health>();
    // A verdict at once is not that of a new kernel.
    if (response->status != 202 && response->status != 404 && asked_at == 0) return std::optional<Health>();
    if (response->status != 202) return health_in(*response, selector);
    asked_at = from_message<RouteNotice>(response->body).value_or({}).asked_at;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return Error{"the service's kernel did not end in time", ETIMEDOUT};
}

std::optional<uint32_t> service_account(const ServiceSettings& settings) {
  const auto answer = ask_socket(local_socket_name(settings.listen), "/livez", kServiceTimeLimit);
  return answer ? answer->server_uid : std::nullopt;
}

}  // namespace gpuready
