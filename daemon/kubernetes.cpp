#include "daemon/kubernetes.hpp"

#include <thread>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "daemon/call.hpp"
#include "daemon/history.hpp"
#include "daemon/messages.hpp"

namespace gpuready {
namespace {

constexpr std::string_view kAccountFolder = "/var/run/secrets/kubernetes.io/serviceaccount";
constexpr std::chrono::seconds kApiTimeout{10};
constexpr std::chrono::seconds kRepeatPeriod{300};

}  // namespace

Result<KubernetesNode> KubernetesNode::find(const ServiceSettings& settings) {
  const std::string host = variable("KUBERNETES_SERVICE_HOST").value_or("");
  const auto port = parse_integer(variable("KUBERNETES_SERVICE_PORT").value_or("443"));
  const std::string authority = format("{}/ca.crt", kAccountFolder);
  if (host.empty() || !port || !exists(authority)) {
    return Error{
        format("--node-condition and --taint need a pod with a service account: KUBERNETES_SERVICE_HOST and {}",
               kAccountFolder)};
  }
  KubernetesNode node;
  node.server_ = {.host = host,
                  .port = static_cast<int>(*port),
                  .tls = true,
                  .ca_file = authority,
                  .path = "/api/v1/nodes/" + settings.node_name};
  node.condition_ = settings.node_condition;
  node.taint_ = settings.taint;
  return node;
}

Result<std::string> KubernetesNode::send(const std::string& part, const std::string& patch_kind,
                                         const std::string& patch) const {
  // The kubelet renews the token, so it is read each time.
  const auto token = read_attribute(format("{}/token", kAccountFolder));
  if (!token) return token.error();
  HttpCall call = server_;
  call.path += part;
  call.headers = {{"Authorization", "Bearer " + *token}, {"Accept", "application/json"}};
  if (!patch.empty()) {
    call.method = "PATCH";
    call.headers["Content-Type"] = format("application/{}-patch+json", patch_kind);
    call.body = patch;
  }
  auto response = call_http(call, kApiTimeout);
  if (!response) return Error{format("{} {}: {}", call.method, call.path, response.error().message)};
  if (response->status == 200) return std::move(response->body);
  return Error{format("{} {}: status {}: {}", call.method, call.path, response->status, response->body.substr(0, 300))};
}

Status KubernetesNode::publish(const Health& health) const {
  const auto node = send("", "", "");
  if (!node) return node.error();
  const auto patches = patches_for_node(*node, health, utc_now());
  if (!patches) return patches.error();
  // The taints go first, while the node is still as it was read.
  if (taint_ && !patches->taints.empty()) {
    if (const auto sent = send("", "merge", patches->taints); !sent) return sent.error();
  }
  if (condition_) {
    if (const auto sent = send("/status", "strategic-merge", patches->condition); !sent) return sent.error();
  }
  return Done{};
}

void keep_node_informed(const KubernetesNode& node, const std::function<Health()>& current) {
  std::string published;
  Instant repeat_at;
  for (std::chrono::seconds pause{1};; std::this_thread::sleep_for(pause)) {
    const Health health = current();
    const std::string news = format("{} {} {} {} {}", name_of(health.status), join(health.ids, " "),
                                    join(health.warnings, " "), health.drain, health.lacks_gpus);
    const Instant now = std::chrono::steady_clock::now();
    // A restart says nothing about the GPUs, so the node stays as it is until there is a result.
    if (health.status == HealthStatus::Starting || (news == published && now < repeat_at)) continue;
    const Status sent = node.publish(health);
    if (!sent) log_line("the node could not be updated: " + sent.error().message);
    published = sent ? news : "";
    repeat_at = now + kRepeatPeriod;
    pause = sent ? std::chrono::seconds(1) : std::min(2 * pause, std::chrono::seconds(60));
  }
}

}  // namespace gpuready
