#include "daemon/routes.hpp"

#include "base/format.hpp"
#include "checkup/checkup.hpp"
#include "daemon/messages.hpp"
#include "model/json.hpp"
#include "queries/selector.hpp"
#include "report/metrics.hpp"
#include "report/status_page.hpp"

namespace gpuready {
namespace {

constexpr const char* kJsonType = "application/json";
constexpr std::string_view kHealthRoute = "/healthz";

HttpResponse problem(int status, const std::string& message) {
  return {status, kJsonType, format("{{\"error\":{}}}\n", json_quote(message))};
}

// `check` may expect more or less than the service does, and says so in the query.
Result<std::optional<Examination>> judged_as_asked(const HttpRequest& request, const RouteContext& context) {
  Policy policy = context.policy;
  bool asked = false;
  bool require_kernel = context.examination.require_kernel;
  for (const auto& [name, value] : request.query) {
    const auto count = parse_unsigned(value);
    const auto runtime = enum_named<Api>(value);
    if (name == "expect-gpus" && count && *count <= INT32_MAX) {
      policy.expect_gpus = static_cast<int>(*count);
    } else if (name == "require-runtime" && runtime) {
      add_once(policy.require_runtimes, *runtime);
    } else if (name == "ignore") {
      add_once(policy.ignore, value);
    } else if (name == "require-kernel") {
      require_kernel = true;
    } else if (name == "expect-gpus" || name == "require-runtime") {
      return Error{format("{}: '{}' is not valid", name, value)};
    } else {
      continue;
    }
    asked = true;
  }
  if (!asked || !context.examination.report) return std::optional<Examination>();
  const Snapshot& machine = context.examination.report->snapshot;
  Examination examination = context.examination;
  examination.require_kernel = require_kernel;
  judge_into(examination, machine, policy);
  if (examination.unread && examination.faults.empty()) examination.faults = context.examination.faults;
  defer(examination, context.examination.deferred, policy);
  return std::optional(std::move(examination));
}

HttpResponse health_response(const HttpRequest& request, const RouteContext& context) {
  const auto asked = judged_as_asked(request, context);
  if (!asked) return problem(400, asked.error().message);
  const Examination& examination = asked->has_value() ? **asked : context.examination;
  const std::string selector = request.path.substr(std::min(request.path.size(), kHealthRoute.size() + 1));
  Strings gpus;
  if (!selector.empty() && lower(selector) != "all" && examination.report) {
    const std::vector<Gpu> known = known_gpus(examination.report->snapshot);
    auto chosen = select_gpus(known, selector);
    // Proxies merge the two slashes of /healthz//dev/dri/renderD128.
    if (!chosen && selector.starts_with("dev/")) chosen = select_gpus(known, '/' + selector);
    if (!chosen) return problem(404, request.authorized ? chosen.error().message : "no such GPU");
    gpus = ids_of(*chosen);
  }
  Health health = assess(examination, gpus, context.now);
  // A summary can name accounts and paths.
  if (!request.authorized) health.summary.clear();
  return {health.healthy ? 200 : 503, kJsonType, to_message(health)};
}

HttpResponse report_response(const RouteContext& context) {
  if (!context.examination.report) return problem(503, "the first check has not ended yet");
  const std::string health = to_message(assess(context.examination, {}, context.now));
  return {200, kJsonType, report_to_json(*context.examination.report, {{"health", health}}) + '\n'};
}

}  // namespace

HttpResponse route(const HttpRequest& request, const RouteContext& context) {
  const std::string& path = request.path;
  if (path == kHealthRoute || path.starts_with("/healthz/")) return health_response(request, context);
  if (path == "/livez") {
    return context.alive ? HttpResponse{200, "text/plain", "ok\n"} : problem(503, "the checks have stopped running");
  }
  if (!request.authorized) return problem(401, "this route needs the header 'Authorization: Bearer TOKEN'");
  if (path == "/v1/report") return report_response(context);
  if (path == "/v1/events") return {200, kJsonType, events_to_json(context.examination.events)};
  if (path == "/metrics") {
    return {200, "text/plain; version=0.0.4; charset=utf-8",
            render_metrics(status_of(context.examination, context.now))};
  }
  if (path == "/")
    return {200, "text/html; charset=utf-8", render_status_page(status_of(context.examination, context.now))};
  return problem(404,
                 "no such route; there are /, /livez, /healthz, /healthz/GPU, /metrics, /v1/report and /v1/events");
}

}  // namespace gpuready
