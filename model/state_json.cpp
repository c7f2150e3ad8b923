#include "model/state_json.hpp"

#include "base/format.hpp"
#include "model/json_codec.hpp"

namespace gpuready {

Lasts RememberedFault::lasting() const {
  if (lasts && *lasts != kUnknownValue<Lasts>) return *lasts;
  const std::string id = name_of(finding.id);
  if (id == "smoke-wrong-result") return Lasts::UntilCleared;
  return id == "gpu-hang" || id.starts_with("smoke-") ? Lasts::UntilKernelPasses : Lasts::UntilReboot;
}

std::string state_to_json(const HealthState& state, const std::string& boot_id) {
  Json json = {{"state_format", kStateFormat}, {"boot_id", boot_id}};
  json.update(encode(state));
  return dump_json(json, 2) + '\n';
}

Result<StoredState> state_from_json(std::string_view text) {
  const auto json = parse_json(text);
  // The parser's message quotes the text, and the service's account could have linked this file to one of root's.
  if (!json) return Error{"not valid JSON", EBADMSG};
  const auto stored = json->find("state_format");
  if (stored == json->end() || !stored->is_number_integer()) return Error{"not a gpuready state file", EBADMSG};
  if (*stored > kStateFormat) {
    return Error{format("state format {} is newer than this gpuready reads ({}); upgrade gpuready", dump_json(*stored),
                        kStateFormat),
                 ENOTSUP};
  }
  HealthState state;
  std::string boot_id;
  if (!decode(json->value("boot_id", Json("")), boot_id)) return Error{"its boot_id is not text", EBADMSG};
  if (const Status read = decode(*json, state); !read) return Error{read.error().message, EBADMSG};
  // Root must not apply what that account has written.
  for (RememberedFault& fault : state.faults) {
    for (Fix& fix : fault.finding.fix) fix.repair.reset();
  }
  return StoredState{boot_id, std::move(state)};
}

}  // namespace gpuready
