#pragma once

#include <array>

#include "model/fields.hpp"

namespace gpuready {

// The ids themselves are constants of rules/causes.hpp. A stored finding may have one that this release lacks.
class FindingId {
 public:
  static constexpr size_t kLongest = 47;

  constexpr FindingId() = default;
  constexpr explicit FindingId(std::string_view name) {
    std::copy_n(name.begin(), std::min(name.size(), kLongest), letters_.begin());
  }

  friend std::string name_of(const FindingId& id) { return id.letters_.data(); }
  auto operator<=>(const FindingId&) const = default;

 private:
  std::array<char, kLongest + 1> letters_{};
};

using FindingIds = std::vector<FindingId>;

}  // namespace gpuready
