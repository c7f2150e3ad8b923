#include "checkup/checkup.hpp"
#include "model/json.hpp"
#include "report/difference.hpp"
#include "report/markdown.hpp"
#include "report/redaction.hpp"
#include "report/terminal.hpp"

// Whatever opens can be judged and shown, with no control character reaching the terminal.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto snapshot = gpuready::snapshot_from_json({reinterpret_cast<const char*>(data), size});
  if (!snapshot) return 0;
  const gpuready::Report report = gpuready::judge(*snapshot);
  const std::string shown = gpuready::render_report(report, {}) + gpuready::render_markdown(gpuready::redacted(report));
  const gpuready::FactTable facts = gpuready::facts_of_snapshot(report);
  if (shown.find('\x1b') != std::string::npos || !gpuready::differences({facts, facts}).empty()) __builtin_trap();
  return 0;
}
