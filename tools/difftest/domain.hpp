// The kinds of operand, and the values of each at which implementations tend to differ.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "random.hpp"

namespace difftest {

// clang-format off
enum class Domain : std::uint8_t {
  pred, i16, i32, i64, f16, bf16, f16x2, bf16x2, f32, f64,
  count,    ///< A shift, a bit position or a lane.
  index,    ///< Computed from thread and block numbers alone.
  index64,
};
// clang-format on
inline constexpr std::size_t domain_count = 13;

/// From a PTX type without its dot, or the name of one of the last three.
Domain domain_named(std::string_view name);

/// Of a register; 1 for a predicate.
unsigned bits_of(Domain domain);

inline constexpr unsigned edge_count = 24;

/// Zeros, extremes, infinities, NaNs and their neighbours.
std::uint64_t edge_value(Domain domain, unsigned which);

/// Mostly values that are near a tie, a power of two or the end of some type's range.
std::uint64_t awkward_value(Domain domain, Random& random);

/// For a floating-point domain, a value near 1 with a random significand, so that every rounding shows.
std::uint64_t ordinary_value(Domain domain, Random& random);

}  // namespace difftest
