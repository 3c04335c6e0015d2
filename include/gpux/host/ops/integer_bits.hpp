// Integers of any width, held in a word: masking, extending and saturating them.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>

#include <gpux/ptx/type.hpp>

namespace gpux::detail::host::ops {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

template <class T>
inline constexpr unsigned width_of = 8 * sizeof(T);

/// A mask of the lowest `count` bits, for any count.
constexpr std::uint64_t low_bits(std::uint64_t count) {
  return count < 64 ? (std::uint64_t{1} << count) - 1 : ~std::uint64_t{0};
}

/// A two's complement or unsigned integer of 1 to 64 bits.
struct IntegerFormat {
  unsigned bits;
  bool is_signed;

  /// Sign-extends or zero-extends the low bits of `x`.
  [[nodiscard]] constexpr std::int64_t extend(std::uint64_t x) const {
    const unsigned unused = 64 - bits;
    return is_signed ? static_cast<std::int64_t>(x << unused) >> unused : static_cast<std::int64_t>(x & low_bits(bits));
  }

  /// The number in the low bits of `x`.
  [[nodiscard]] constexpr Int128 value(std::uint64_t x) const {
    return is_signed ? Int128{extend(x)} : Int128{x & low_bits(bits)};
  }

  [[nodiscard]] constexpr Int128 highest() const { return low_bits(is_signed ? bits - 1 : bits); }
  [[nodiscard]] constexpr Int128 lowest() const { return is_signed ? ~highest() : 0; }

  /// The nearest number of this format, extended to 64 bits.
  [[nodiscard]] constexpr std::uint64_t saturate(Int128 x) const {
    return static_cast<std::uint64_t>(std::clamp(x, lowest(), highest()));
  }
};

constexpr IntegerFormat integer_format_of(ptx::Type type) { return {ptx::bits_of(type), ptx::is_signed(type)}; }

}  // namespace gpux::detail::host::ops
