#include "formats/statements.hpp"

#include "formats/shell_statements.hpp"

namespace gpuready {
namespace {

// A backslash at the end joins the next line. udev drops comments before it joins, and modprobe afterwards.
std::vector<Statement> continued_lines(Syntax syntax, std::string_view text) {
  std::vector<Statement> found;
  bool continues = false;
  int number = 0;
  for (const std::string& row : lines(text)) {
    ++number;
    const bool is_dropped = syntax == Syntax::Udev && trim(row).starts_with('#');
    if (is_dropped && !continues) continue;
    if (!continues) found.push_back({.line = number});
    Statement& statement = found.back();
    statement.written += continues ? '\n' + trim(row) : trim(row);
    if (is_dropped || trim(row).empty()) statement.standalone = false;
    if (is_dropped) continue;
    continues = row.ends_with('\\');
    statement.text += continues ? row.substr(0, row.size() - 1) : row;
  }
  if (continues) found.back().standalone = false;
  for (Statement& statement : found) statement.text = trim(statement.text);
  std::erase_if(found, [](const Statement& statement) { return statement.text.empty() || statement.text[0] == '#'; });
  return found;
}

}  // namespace

Syntax syntax_of(std::string_view path) {
  if (path.ends_with(".rules")) return Syntax::Udev;
  return contains(path, "/modprobe.d/") ? Syntax::Modprobe : Syntax::Shell;
}

std::vector<Statement> statements_of(Syntax syntax, std::string_view text) {
  return syntax == Syntax::Shell ? shell_statements(text) : continued_lines(syntax, text);
}

}  // namespace gpuready
