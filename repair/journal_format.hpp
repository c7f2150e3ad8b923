#pragma once

#include "repair/change.hpp"

namespace gpuready {

inline constexpr int kJournalFormat = 1;

// JSON, with the changes oldest first. Bytes outside ASCII are written as %XX, since files need not be UTF-8.
std::string journal_to_json(const Changes& changes);
Result<Changes> journal_from_json(std::string_view text);

}  // namespace gpuready
