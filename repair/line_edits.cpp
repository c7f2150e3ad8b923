#include "repair/line_edits.hpp"

#include "base/text.hpp"

namespace gpuready {
namespace {

constexpr std::string_view kDisabledMark = "# disabled by gpuready fix: ";

bool says(std::string_view written, const std::string& line) { return trim(join(lines(written), "")) == line; }

bool is_disabled(const std::string& row, const std::string& line) {
  return row.starts_with(kDisabledMark) && says(row.substr(kDisabledMark.size()), line);
}

}  // namespace

std::optional<std::string> with_statement_disabled(const std::string& text, int line, const std::string& statement) {
  Strings rows = split(text, '\n');
  for (const std::string& wanted : split(statement, '\n')) {
    if (line < 1 || line > std::ssize(rows)) return std::nullopt;
    std::string& row = rows[line++ - 1];
    if (says(row, wanted)) row.insert(0, kDisabledMark);
    if (!is_disabled(row, wanted)) return std::nullopt;
  }
  return join(rows, "\n");
}

std::string with_statement_enabled(const std::string& text, const std::string& statement) {
  const Strings wanted = split(statement, '\n');
  Strings rows = split(text, '\n');
  for (auto first = rows.begin(); rows.end() - first >= std::ssize(wanted) && first != rows.end(); ++first) {
    if (!std::equal(first, first + std::ssize(wanted), wanted.begin(), is_disabled)) continue;
    std::for_each_n(first, wanted.size(), [](std::string& row) { row.erase(0, kDisabledMark.size()); });
  }
  return join(rows, "\n");
}

}  // namespace gpuready
