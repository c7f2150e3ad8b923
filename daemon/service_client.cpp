#include "daemon/service_client.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/files.hpp"
#include "base/format.hpp"
#include "daemon/call.hpp"
#include "daemon/messages.hpp"
#include "probe/socket_client.hpp"
#include "probe/state_file.hpp"

namespace gpuready {
namespace {

constexpr std::chrono::milliseconds kServiceTimeLimit{900};

std::string url_encoded(std::string_view text) {
  std::string encoded;
  for (const unsigned char letter : text) {
    encoded += std::isalnum(letter) != 0 ? std::string(1, static_cast<char>(letter)) : format("%{:02X}", letter);
  }
  return encoded;
}

std::string health_route(const ServiceSettings& settings) {
  Strings query;
  if (settings.expect_gpus) query.push_back(format("expect-gpus={}", *settings.expect_gpus));
  if (settings.require_kernel) query.emplace_back("require-kernel=yes");
  for (const Api runtime : settings.require_runtimes) query.push_back("require-runtime=" + name_of(runtime));
  for (const std::string& entry : settings.ignore) query.push_back("ignore=" + url_encoded(entry));
  return query.empty() ? "/healthz" : "/healthz?" + join(query, "&");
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

Result<std::string> ask_another_machine(const ServiceSettings& settings) {
  const auto response = call_http({.host = settings.listen.host,
                                   .port = settings.listen.port,
                                   .tls = !settings.tls_cert.empty(),
                                   .path = health_route(settings)},
                                  kServiceTimeLimit);
  return response ? Result(response->body) : response.error();
}

Result<std::string> ask_this_machine(const ServiceSettings& settings) {
  std::vector<uint32_t> believed{0, ::geteuid()};
  struct stat folder{};
  if (::stat(settings.state_dir.empty() ? kSystemStateFolder : settings.state_dir.c_str(), &folder) == 0) {
    believed.push_back(folder.st_uid);
  }
  const auto answer =
      ask_socket(local_socket_name(settings.listen), health_route(settings), kServiceTimeLimit, believed);
  return answer ? Result(answer->body) : answer.error();
}

}  // namespace

std::optional<Health> ask_service(const ServiceSettings& settings) {
  const auto body =
      is_another_machines(settings.listen.host) ? ask_another_machine(settings) : ask_this_machine(settings);
  if (!body) return body.error().code == ETIMEDOUT ? std::optional(Health{}) : std::nullopt;
  const auto health = from_message<Health>(*body);
  return health && contains(*body, "\"age_seconds\"") ? std::optional(*health) : std::nullopt;
}

}  // namespace gpuready
