#include "daemon/routes.hpp"

#include "base/format.hpp"
#include "checkup/checkup.hpp"
#include "daemon/events.hpp"
#include "daemon/messages.hpp"
#include "model/json.hpp"
#include "queries/selector.hpp"
#include "report/metrics.hpp"
#include "report/status_page.hpp"

namespace gpuready {
namespace {

constexpr const char* kJsonType = "application/json";
constexpr std::string_view kHealthRoute = "/healthz";
constexpr std::string_view kEventsRoute = "/v1/events";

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
    } else if (name == "fail-on") {
      add_once(policy.fail_on, value);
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

std::string selector_after(std::string_view route, const std::string& path) {
  const std::string selector = path.substr(std::min(path.size(), route.size() + 1));
  return lower(selector) == "all" ? "" : selector;
}

// None for the whole machine.
Result<std::vector<Gpu>> selected_gpus(const Examination& examination, const std::string& selector) {
  std::vector<Gpu> gpus;
  if (selector.empty() || !examination.report) return gpus;
  const std::vector<Gpu> known = known_gpus(examination.report->snapshot);
  auto chosen = select_gpus(known, selector);
  // Proxies merge the two slashes of /healthz//dev/dri/renderD128.
  if (!chosen && selector.starts_with("dev/")) chosen = select_gpus(known, '/' + selector);
  if (!chosen) return chosen.error();
  for (const Gpu* gpu : *chosen) gpus.push_back(*gpu);
  return gpus;
}

// `check --fresh` first gives 0, and then the time that it was told, until the kernel has ended.
std::optional<Health> fresh_health(const Examination& examination, const Strings& gpus, const RouteContext& context,
                                   uint64_t& asked_at) {
  if (asked_at == 0 && examination.report) {
    asked_at = context.request_kernel(runnable_gpus(examination.report->snapshot, gpus));
  }
  return assess_fresh(examination, gpus, asked_at, context.now);
}

HttpResponse health_response(const HttpRequest& request, const RouteContext& context) {
  const auto asked = judged_as_asked(request, context);
  if (!asked) return problem(400, asked.error().message);
  const Examination& examination = asked->has_value() ? **asked : context.examination;
  const auto chosen = selected_gpus(examination, selector_after(kHealthRoute, request.path));
  if (!chosen) return problem(404, request.authorized || request.trusted ? chosen.error().message : "no such GPU");
  Strings gpus;
  for (const Gpu& gpu : *chosen) gpus.push_back(gpu.id);
  const auto fresh = request.query.find("fresh");
  if (fresh != request.query.end() && !request.trusted) {
    return problem(403, "only root and the service's account may start a kernel, with `gpuready check --fresh`");
  }
  RouteNotice waiting{.asked_at = fresh == request.query.end() ? 0 : parse_unsigned(fresh->second).value_or(0)};
  auto health = fresh == request.query.end() ? assess(examination, gpus, context.now)
                                             : fresh_health(examination, gpus, context, waiting.asked_at);
  if (!health) return {202, kJsonType, to_message(waiting)};
  // A summary can name accounts and paths.
  if (!request.authorized) health->summary.clear();
  return {health->healthy ? 200 : 503, kJsonType, to_message(*health)};
}

HttpResponse events_response(const HttpRequest& request, const Examination& examination) {
  const std::string selector = selector_after(kEventsRoute, request.path);
  const auto chosen = selected_gpus(examination, selector);
  // A card that has left the machine is still known by its UUID.
  const std::vector<Gpu> gpus = chosen.value_or({Gpu{.uuid = {selector}}});
  std::vector<const ServiceEvent*> events;
  for (const ServiceEvent& event : *examination.events) {
    const auto is_its = [&](const Gpu& gpu) { return is_about(event, gpu); };
    if (selector.empty() || std::ranges::any_of(gpus, is_its)) events.push_back(&event);
  }
  if (!chosen && events.empty()) return problem(404, chosen.error().message);
  return {200, kJsonType, events_to_json(events)};
}

ServiceStatus status_in(const RouteContext& context) {
  ServiceStatus status = status_of(context.examination, context.now);
  if (!context.held_back.empty()) status.held_back = context.held_back;
  return status;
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
  if (path == kEventsRoute || path.starts_with("/v1/events/")) return events_response(request, context.examination);
  if (path == "/metrics") {
    return {200, "text/plain; version=0.0.4; charset=utf-8", render_metrics(status_in(context))};
  }
  if (path == "/") return {200, "text/html; charset=utf-8", render_status_page(status_in(context))};
  return problem(404,
                 "no such route; there are /, /livez, /healthz, /healthz/GPU, /metrics, /v1/report and /v1/events");
}

}  // namespace gpuready
