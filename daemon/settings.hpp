#pragma once

#include "base/result.hpp"
#include "daemon/brake.hpp"
#include "model/probe_request.hpp"
#include "model/report.hpp"

namespace gpuready {

struct ListenAddress {
  std::string host = "127.0.0.1";
  int port = 9770;
  GPUREADY_FIELDS(host, port)
};

// "HOST:PORT", "[IPV6]:PORT", or ":PORT" for every IPv4 address.
Result<ListenAddress> parse_listen_address(std::string_view text);
std::string to_url(const ListenAddress& address, bool tls);

// Where `check` asks the service of this port. Unlike the port, a Unix socket tells who listens on it.
std::string local_socket_name(const ListenAddress& address);

// One word of printable ASCII, as people save it. `source` is for the message.
Result<std::string> parse_token(std::string_view text, const std::string& source);
Result<std::string> read_token_file(const std::string& path);

// A fleet's name is a label's value.
Status validate_fleet(const std::string& name);

// All that `serve` was told, checked.
struct ServiceSettings {
  ListenAddress listen;
  std::string tls_cert;
  std::string tls_key;
  std::string token;
  std::string token_file;  // If it can be read again.
  double interval = 30;    // Seconds.
  double full_interval = 300;
  double kernel_interval = 3600;
  int max_workers = 4;
  ProbeRequest probe;
  std::optional<int> expect_gpus;
  std::vector<Api> require_runtimes;
  Strings ignore;
  Strings fail_on;
  bool require_kernel = false;
  bool as_host = false;
  std::string state_dir;
  std::string image;
  std::string engine;
  std::string sidecar;  // Its socket.
  std::string labels_file;
  std::string node_name;
  bool node_condition = false;
  bool taint = false;
  bool device_taints = false;
  bool amd_health_socket = false;
  std::string fleet = "default";
  BrakeSettings brake;
  GPUREADY_FIELDS(listen, tls_cert, tls_key, token, token_file, interval, kernel_interval, max_workers, probe,
                  expect_gpus, require_runtimes, ignore, require_kernel, as_host, state_dir, image, engine, labels_file,
                  node_name, node_condition, taint, fail_on, sidecar, device_taints, amd_health_socket, fleet, brake,
                  full_interval)

  [[nodiscard]] Policy policy() const { return {expect_gpus, require_runtimes, ignore, fail_on}; }
  // The runtime is not among the files that the service itself sees.
  [[nodiscard]] bool runs_kernel_elsewhere() const { return !image.empty() || !sidecar.empty(); }
  [[nodiscard]] bool uses_an_image() const { return as_host || runs_kernel_elsewhere(); }
  [[nodiscard]] bool edits_node() const { return node_condition || taint || device_taints; }
};

inline constexpr size_t kSettingsFileLimit = size_t{64} << 10;

struct SettingLine {
  size_t number = 0;
  std::string name;  // As its flag, without the dashes.
  std::string value;
};

// NAME = VALUE lines and # comments. A name may be spelt as its flag or as its variable; alone, it means yes.
Result<std::vector<SettingLine>> parse_settings_file(std::string_view bytes);

}  // namespace gpuready
