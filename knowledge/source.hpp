#pragma once

#include <span>

#include "base/text.hpp"

namespace gpuready {

// Where a row of a table comes from. What is newer than the date is unknown to the table, not unsupported.
struct Source {
  std::string_view name;
  std::string_view date;  // "2026-12", or a year alone.
};

// A line of Finding::sources.
inline std::string cite(const Source& source) {
  return std::string(source.name) + " (" + std::string(source.date) + ')';
}

// The first row whose field has this value, or null.
template <class Rows, class Value, class Row, class Field>
const Row* find_row(const Rows& rows, const Value& value, Field Row::* field) {
  const auto found = std::ranges::find(rows, value, field);
  return found == std::end(rows) ? nullptr : &*found;
}

}  // namespace gpuready
