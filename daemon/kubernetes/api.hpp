#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/result.hpp"
#include "daemon/http/message.hpp"

namespace gpuready {

// The API server, through the pod's service account. Status 403 fails with EACCES, and 404 with ENOENT.
class KubernetesApi {
 public:
  using Object = nlohmann::ordered_json;

  // Fails outside a pod.
  static Result<KubernetesApi> find();

  [[nodiscard]] Result<Object> get(const std::string& path) const;
  // `kind` is "json", "merge" or "strategic-merge". The answer is the object as it now is.
  [[nodiscard]] Result<Object> patch(const std::string& path, const std::string& kind, const Object& changes) const;
  [[nodiscard]] Status create(const std::string& path, const Object& object) const;
  [[nodiscard]] Status remove(const std::string& path) const;
  [[nodiscard]] Result<size_t> count_nodes(const std::string& label_selector) const;

 private:
  [[nodiscard]] Result<Object> send(const std::string& method, const std::string& path, StringMap headers,
                                    const std::string& body) const;

  HttpCall server_;
};

inline std::string node_path(const std::string& name) { return "/api/v1/nodes/" + name; }

// What is at this JSON pointer, or null; and its text, or "".
KubernetesApi::Object member_at(const KubernetesApi::Object& object, const std::string& pointer);
std::string text_at(const KubernetesApi::Object& object, const std::string& pointer);

}  // namespace gpuready
