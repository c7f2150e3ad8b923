#include "report/status_page.hpp"

#include "base/environment.hpp"
#include "base/format.hpp"
#include "base/version.hpp"
#include "report/status_page_style.hpp"

namespace gpuready {
namespace {

constexpr size_t kEventsOnPage = 40;

// All text from the machine passes through here.
std::string html(std::string_view text) {
  std::string safe = replace_all(printable(text), "&", "&amp;");
  for (const auto& [sign, entity] : {std::pair{"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}}) {
    safe = replace_all(safe, sign, entity);
  }
  return safe;
}

std::string_view tone_of(Severity severity) {
  if (severity == Severity::Info) return "plain";
  return severity == Severity::Error ? "bad" : "wary";
}

std::string_view tone_of(const Health& health) {
  if (health.healthy) return "good";
  return health.status == HealthStatus::Starting ? "plain" : "bad";
}

std::string capitalised(std::string word) {
  word[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(word[0])));
  return word;
}

std::string page_time(const std::string& timestamp) {
  return replace_all(replace_all(timestamp, "T", " "), "Z", " UTC");
}

std::string headline(const ServiceStatus& status) {
  Strings faulty;
  for (const GpuStatus& row : status.cards) {
    if (std::ranges::find_first_of(row.ids, status.health.gpus) != row.ids.end()) faulty.push_back(row.gpu.card());
  }
  const std::string word = capitalised(name_of(status.health.status));
  return faulty.empty() ? word : html(format("{}: {}", word, listed(faulty, 3)));
}

std::string page_lead(const ServiceStatus& status) {
  if (!status.health.healthy && !status.held_back.empty()) {
    return format("{} The brake keeps this node in service, since {} has struck many at once.", status.health.summary,
                  status.held_back);
  }
  if (!status.health.healthy) return status.health.summary;
  if (!status.health.silenced.empty()) return format("Silenced for now: {}.", listed(status.health.silenced));
  if (status.gpus.empty()) return "This machine has no GPU.";
  if (status.health.verified) return "No fault stops a GPU, and a kernel has passed on each usable one.";
  if (std::ranges::any_of(status.gpus, &GpuStatus::kernel_deferred))
    return "No fault stops a GPU. The kernel waits for a job to end.";
  return "No fault stops a GPU, but no kernel has proved that each one computes.";
}

std::string page_header(const ServiceStatus& status) {
  std::string facts;
  if (status.report != nullptr) {
    const System& system = status.report->snapshot.system;
    facts = format("{} · {} · Linux {} · checked {:.0f} s ago", html(system.host_name.text), html(system.os_name),
                   html(system.kernel), status.health.age_seconds);
  }
  return format(R"(<header class="{}"><h1>{}</h1><p>{}</p><p class="faint">{}</p></header>)", tone_of(status.health),
                headline(status), html(page_lead(status)), facts);
}

std::string finding_article(const Finding& finding, const Snapshot& machine) {
  const Strings cards = by_card(machine, finding.gpus);
  std::string body;
  for (const std::string& line : finding.evidence) body += format("<li>{}</li>", html(line));
  if (!body.empty()) body = format(R"(<ul class="faint">{}</ul>)", body);
  for (const Fix& fix : finding.fix) {
    body += format("<p>{}</p>", html(fix.text));
    if (!fix.command.empty()) body += format("<pre>{}</pre>", html(shell_join(fix.command)));
  }
  return format(R"(<article class="finding {}"><h3>{}</h3><p class="faint"><span class="tag">{}</span> · )"
                "<code>{}</code> · {}</p>{}</article>",
                tone_of(finding.severity), html(finding.summary), name_of(finding.severity), html(name_of(finding.id)),
                cards.empty() ? "whole machine" : html(listed(cards, 8)), body);
}

std::string kernel_state(const GpuStatus& row, const Snapshot& machine) {
  for (const SmokeResult& result : machine.smoke) {
    if (!has(row.ids, result.gpu) || !result.went_wrong()) continue;
    return format("{} {} at {}", name_of(result.runtime), name_of(result.status), name_of(result.stage));
  }
  Strings parts;
  if (row.last_pass) parts.push_back("passed " + page_time(utc_timestamp(*row.last_pass)));
  if (row.kernel_deferred) parts.emplace_back("waits for a job to end");
  return parts.empty() ? "has not run" : join(parts, "; ");
}

std::string term(std::string_view name, const std::string& text) {
  return text.empty() ? "" : format("<dt>{}</dt><dd>{}</dd>", name, html(text));
}

std::string sensor_terms(const CardHealth& card) {
  constexpr double kGibibyte = 1 << 30;
  Strings temperatures;
  for (const Temperature& reading : card.temperatures)
    temperatures.push_back(format("{:.0f} °C {}", reading.celsius, reading.sensor));
  std::string terms = term("Heat", join(temperatures, ", "));
  if (card.busy_percent) terms += term("Load", format("{}%", *card.busy_percent));
  if (card.memory_used && card.memory_total) {
    terms += term("Memory", format("{:.1f} of {:.0f} GiB", static_cast<double>(*card.memory_used) / kGibibyte,
                                   static_cast<double>(*card.memory_total) / kGibibyte));
  }
  if (card.power_watts) terms += term("Power", format("{:.0f} W", *card.power_watts));
  if (card.link) terms += term("PCIe", format("x{} at {} GT/s", card.link->width, card.link->speed));
  if (card.fabric_links) terms += term("Links", format("{} up", *card.fabric_links));
  terms += term("VBIOS", lookup(card.settings, card_setting::kVbios));
  for (const Private& job : card.jobs) terms += term("Held by", job.text);
  if (card.ecc_uncorrectable) {
    terms += term("ECC",
                  format("{} uncorrectable, {} corrected", *card.ecc_uncorrectable, card.ecc_correctable.value_or(0)));
  }
  return terms;
}

std::string card_article(const GpuStatus& row, const Snapshot& machine) {
  const Gpu& gpu = row.gpu;
  const bool withheld = machine.withheld(gpu);
  std::string terms = term("Faults", join(row.health.ids, ", ")) + term("Notes", join(row.health.warnings, ", "));
  terms += term("Silenced", join(row.health.silenced, ", "));
  if (!row.lost && !withheld) terms += term("Kernel", kernel_state(row, machine));
  if (gpu.asleep) terms += term("Sensors", "not read while it sleeps");
  if (const CardHealth* card = machine.health.card(gpu.card())) terms += sensor_terms(*card);
  const std::string numbers = row.ids.size() > 1 ? counted(row.ids.size(), "partition") : format("GPU {}", gpu.index);
  Strings identity = {gpu.card(), row.lost ? "" : numbers, gpu.target};
  std::erase(identity, "");
  return format(R"(<article class="gpu {}"><div><h3>{}</h3><span class="tag">{}</span></div>)"
                R"(<p class="faint">{}</p><dl>{}</dl></article>)",
                withheld ? "plain" : tone_of(row.health), html(gpu.name.empty() ? "GPU" : gpu.name),
                withheld ? "withheld" : name_of(row.health.status), html(join(identity, " · ")), terms);
}

std::string event_row(const ServiceEvent& event) {
  const bool good =
      event.kind == ServiceEventKind::Resolved || event.kind == ServiceEventKind::KernelRun || event.id == "healthy";
  Strings about = {listed(event.gpus), listed(event.jobs)};
  std::erase(about, "");
  const bool of_finding = event.kind == ServiceEventKind::Raised || event.kind == ServiceEventKind::Resolved;
  return format(
      R"(<div class="{}"><time>{}</time><span class="tag">{}</span><span>{}{} <span class="faint">{}</span></span></div>)",
      good ? "good" : tone_of(event.severity), html(page_time(event.time)), name_of(event.kind),
      of_finding ? format("<code>{}</code>: ", html(event.id)) : "", html(event.text), html(join(about, " · ")));
}

std::string page_section(std::string_view title, std::string_view kind, const std::string& content) {
  return content.empty() ? "" : format(R"(<h2>{}</h2><section class="{}">{}</section>)", title, kind, content);
}

std::string page_sections(const ServiceStatus& status, const Report& report) {
  std::string faults;
  std::string remarks;
  std::string gpus;
  std::string history;
  std::string unchecked;
  for (const Finding& finding : report.findings)
    (finding.severity == Severity::Info ? remarks : faults) += finding_article(finding, report.snapshot);
  std::vector<GpuStatus> cards = status.cards;
  std::ranges::stable_sort(cards, {}, [](const GpuStatus& row) {
    return std::tuple(row.health.healthy, row.health.silenced.empty(), row.health.warnings.empty());
  });
  for (const GpuStatus& row : cards) gpus += card_article(row, report.snapshot);
  for (size_t age = 0; age < std::min(kEventsOnPage, status.events.size()); ++age) {
    history += event_row(status.events[status.events.size() - 1 - age]);
  }
  for (const Unchecked& gap : report.snapshot.unchecked)
    unchecked += format("<p><code>{}</code>: {}</p>", html(gap.what), html(gap.why));
  return page_section("Findings", "findings", faults) + page_section("GPUs", "gpus", gpus) +
         page_section("Worth knowing", "remarks", remarks) + page_section("Not checked", "faint", unchecked) +
         page_section("Recent history", "history", history);
}

}  // namespace

std::string render_status_page(const ServiceStatus& status) {
  return format(R"(<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">)"
                R"(<meta name="viewport" content="width=device-width, initial-scale=1">)"
                R"(<meta http-equiv="refresh" content="30"><link rel="icon" href="data:,">)"
                "<title>{} · gpuready</title><style>{}</style></head><body>{}<main>{}</main>"
                R"(<footer>gpuready {} · <a href="healthz">health</a> · <a href="v1/report">report</a> · )"
                R"(<a href="v1/events">events</a> · <a href="metrics">metrics</a></footer></body></html>)",
                headline(status), kStatusPageStyle, page_header(status),
                status.report == nullptr ? "" : page_sections(status, *status.report), product_version());
}

}  // namespace gpuready
