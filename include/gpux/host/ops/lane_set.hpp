// The lanes of a mask, as a range.
#pragma once

#include <bit>
#include <cstdint>

namespace gpux::detail::host::ops {

inline constexpr std::uint32_t all_lanes = ~0U;

/// `for (unsigned lane : LaneSet{mask})` visits the set bits from the lowest. It is its own iterator.
struct LaneSet {
  std::uint32_t mask;

  friend constexpr bool operator==(LaneSet, LaneSet) = default;

  [[nodiscard]] constexpr LaneSet begin() const { return *this; }
  [[nodiscard]] static constexpr LaneSet end() { return {0}; }
  constexpr unsigned operator*() const { return static_cast<unsigned>(std::countr_zero(mask)); }
  constexpr void operator++() { mask &= mask - 1; }
};

}  // namespace gpux::detail::host::ops
