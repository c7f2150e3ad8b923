#include "daemon/kubernetes/api.hpp"

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/format.hpp"
#include "daemon/call.hpp"
#include "model/json_codec.hpp"

namespace gpuready {
namespace {

constexpr std::string_view kAccountFolder = "/var/run/secrets/kubernetes.io/serviceaccount";
constexpr std::chrono::seconds kApiTimeout{10};

}  // namespace

Json member_at(const Json& object, const std::string& pointer) {
  const Json::json_pointer path(pointer);
  return object.contains(path) ? object.at(path) : Json();
}

std::string text_at(const Json& object, const std::string& pointer) {
  const Json member = member_at(object, pointer);
  return member.is_string() ? member.get<std::string>() : "";
}

Result<KubernetesApi> KubernetesApi::find() {
  const std::string host = variable("KUBERNETES_SERVICE_HOST").value_or("");
  const auto port = parse_integer(variable("KUBERNETES_SERVICE_PORT").value_or("443"));
  const std::string authority = format("{}/ca.crt", kAccountFolder);
  if (host.empty() || !port || !exists(authority)) {
    return Error{format("changing a Kubernetes node takes a pod with a service account: KUBERNETES_SERVICE_HOST and {}",
                        kAccountFolder)};
  }
  KubernetesApi api;
  api.server_ = {.host = host, .port = static_cast<int>(*port), .tls = true, .ca_file = authority};
  return api;
}

Result<Json> KubernetesApi::send(const std::string& method, const std::string& path, StringMap headers,
                                 const std::string& body) const {
  // The kubelet renews the token, so it is read each time.
  const auto token = read_attribute(format("{}/token", kAccountFolder));
  if (!token) return token.error();
  HttpCall call = server_;
  call.method = method;
  call.path = path;
  call.headers = std::move(headers);
  call.headers.insert({{"Authorization", "Bearer " + *token}, {"Accept", "application/json"}});
  call.body = body;
  const auto response = call_http(call, kApiTimeout);
  if (!response) return Error{format("{} {}: {}", method, path, response.error().message)};
  auto answer = parse_json(response->body);
  if (response->status / 100 == 2) return answer;
  const std::string said = answer ? text_at(*answer, "/message") : response->body;
  return Error{format("{} {}: status {}: {}", method, path, response->status, said.substr(0, 300)),
               response->status == 404   ? ENOENT
               : response->status == 403 ? EACCES
                                         : 0};
}

Result<Json> KubernetesApi::get(const std::string& path) const { return send("GET", path, {}, ""); }

Result<Json> KubernetesApi::patch(const std::string& path, const std::string& kind, const Json& changes) const {
  return send("PATCH", path, {{"Content-Type", format("application/{}-patch+json", kind)}}, dump_json(changes));
}

Status KubernetesApi::create(const std::string& path, const Json& object) const {
  return send("POST", path, {{"Content-Type", "application/json"}}, dump_json(object)).status();
}

Status KubernetesApi::remove(const std::string& path) const {
  const auto removed = send("DELETE", path, {}, "");
  return removed || removed.error().absent() ? Status(Done{}) : removed.error();
}

// As a table, a node takes some 100 bytes instead of 10,000, and every node of a fleet may ask at once.
Result<size_t> KubernetesApi::count_nodes(const std::string& label_selector) const {
  const auto list = send("GET", "/api/v1/nodes?includeObject=None&labelSelector=" + url_encoded(label_selector),
                         {{"Accept", "application/json;as=Table;v=v1;g=meta.k8s.io,application/json"}}, "");
  if (!list) return list.error();
  return member_at(*list, list->contains("items") ? "/items" : "/rows").size();
}

}  // namespace gpuready
