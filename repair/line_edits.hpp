#pragma once

#include <optional>
#include <string>

namespace gpuready {

// Makes comments of the statement's lines, which start at `line`. Nothing if the text has something else there.
// The comments are marked, so that the reverse restores those bytes and no others, wherever they have moved since.
std::optional<std::string> with_statement_disabled(const std::string& text, int line, const std::string& statement);
std::string with_statement_enabled(const std::string& text, const std::string& statement);

}  // namespace gpuready
