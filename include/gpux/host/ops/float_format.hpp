// Floating-point formats as bits: classifying, unpacking, rounding and converting, all in integer arithmetic.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <gpux/ptx/type.hpp>

namespace gpux::detail::host::ops {

/// A sign, an exponent and a fraction in the low bits of a word. The bits above them are zero.
struct FloatFormat {
  std::uint8_t exponent_bits;
  std::uint8_t fraction_bits;
  bool has_infinity = true;  ///< Without one, the top exponent holds numbers too, and only all ones is NaN.

  friend constexpr bool operator==(FloatFormat, FloatFormat) = default;

  [[nodiscard]] constexpr unsigned bits() const { return 1U + exponent_bits + fraction_bits; }
  [[nodiscard]] constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  [[nodiscard]] constexpr int smallest_normal_exponent() const { return 1 - bias(); }

  [[nodiscard]] constexpr std::uint64_t sign_bit() const { return std::uint64_t{1} << (bits() - 1); }
  [[nodiscard]] constexpr std::uint64_t zero(bool negative) const { return negative ? sign_bit() : 0; }
  [[nodiscard]] constexpr std::uint64_t smallest_normal() const { return std::uint64_t{1} << fraction_bits; }
  [[nodiscard]] constexpr std::uint64_t one() const { return static_cast<std::uint64_t>(bias()) << fraction_bits; }
  [[nodiscard]] constexpr std::uint64_t largest() const { return infinity_bits() - 1; }
  [[nodiscard]] constexpr std::uint64_t quiet_bit() const { return smallest_normal() >> 1; }
  /// The NaN that the GPU makes in every format but f64.
  [[nodiscard]] constexpr std::uint64_t canonical_nan() const { return sign_bit() - 1; }
  /// NaN, if the format has no infinity.
  [[nodiscard]] constexpr std::uint64_t infinity_bits() const {
    return has_infinity ? sign_bit() - smallest_normal() : canonical_nan();
  }

  [[nodiscard]] constexpr std::uint64_t magnitude(std::uint64_t x) const { return x & (sign_bit() - 1); }
  [[nodiscard]] constexpr bool is_negative(std::uint64_t x) const { return (x & sign_bit()) != 0; }
  [[nodiscard]] constexpr bool is_zero(std::uint64_t x) const { return magnitude(x) == 0; }
  [[nodiscard]] constexpr bool is_finite(std::uint64_t x) const { return magnitude(x) < infinity_bits(); }
  [[nodiscard]] constexpr bool is_infinite(std::uint64_t x) const {
    return has_infinity && magnitude(x) == infinity_bits();
  }
  [[nodiscard]] constexpr bool is_nan(std::uint64_t x) const { return !is_finite(x) && !is_infinite(x); }
  [[nodiscard]] constexpr bool is_subnormal(std::uint64_t x) const {
    return !is_zero(x) && magnitude(x) < smallest_normal();
  }

  /// A subnormal becomes the zero of its sign.
  [[nodiscard]] constexpr std::uint64_t flush(std::uint64_t x) const {
    return magnitude(x) < smallest_normal() ? x & sign_bit() : x;
  }
};

inline constexpr FloatFormat e4m3{4, 3, false};
inline constexpr FloatFormat e5m2{5, 2};
inline constexpr FloatFormat f16{5, 10};
inline constexpr FloatFormat bf16{8, 7};
inline constexpr FloatFormat tf32{8, 10};
inline constexpr FloatFormat f32{8, 23};
inline constexpr FloatFormat f64{11, 52};

/// A register holds a tf32 above this many unused bits.
inline constexpr unsigned tf32_padding = f32.fraction_bits - tf32.fraction_bits;

/// The format of a floating-point type, or of each half of a packed one.
constexpr FloatFormat format_of(ptx::Type type) {
  switch (type) {
    case ptx::Type::e4m3:
    case ptx::Type::e4m3x2: return e4m3;
    case ptx::Type::e5m2:
    case ptx::Type::e5m2x2: return e5m2;
    case ptx::Type::f16:
    case ptx::Type::f16x2: return f16;
    case ptx::Type::bf16:
    case ptx::Type::bf16x2: return bf16;
    case ptx::Type::tf32: return tf32;
    case ptx::Type::f64: return f64;
    default: return f32;
  }
}

enum class Rounding : std::uint8_t { nearest_even, toward_zero, down, up, nearest_away };

/// The number `significand` × 2^`exponent`, with a sign. An inexact one has its lowest bit set, and at least two bits
/// more than it will be rounded to.
struct Unpacked {
  bool negative = false;
  int exponent = 0;
  std::uint64_t significand = 0;
};

/// `x` is finite. A normal number's significand has its leading one at bit `fraction_bits`.
constexpr Unpacked unpack(FloatFormat format, std::uint64_t x) {
  const int field = static_cast<int>(format.magnitude(x) >> format.fraction_bits);
  const std::uint64_t fraction = x & (format.smallest_normal() - 1);
  return {format.is_negative(x), std::max(field, 1) - format.bias() - format.fraction_bits,
          field == 0 ? fraction : fraction | format.smallest_normal()};
}

/// The magnitude of `x` as a whole number of units of 2^`unit`, which must fit in 64 bits.
constexpr std::uint64_t round_to_units(Unpacked x, int unit, Rounding rounding) {
  const int dropped = unit - x.exponent;
  if (dropped <= 0) return x.significand << -dropped;

  constexpr std::uint64_t half = std::uint64_t{1} << 63;
  const std::uint64_t whole = dropped < 64 ? x.significand >> dropped : 0;
  const std::uint64_t rest = dropped <= 64 ? x.significand << (64 - dropped) : std::uint64_t{x.significand != 0};
  if (rounding == Rounding::nearest_even) return whole + std::uint64_t{rest > half - (whole & 1)};
  if (rounding == Rounding::nearest_away) return whole + std::uint64_t{rest >= half};
  return whole + std::uint64_t{rest != 0 && rounding == (x.negative ? Rounding::down : Rounding::up)};
}

/// Rounds `x` to `format`.
constexpr std::uint64_t pack(FloatFormat format, Unpacked x, Rounding rounding = Rounding::nearest_even) {
  const std::uint64_t sign = format.zero(x.negative);
  if (x.significand == 0) return sign;

  const int lowest = format.smallest_normal_exponent();
  const int leading = std::clamp(x.exponent + 63 - std::countl_zero(x.significand), lowest, format.bias() + 2);
  if (leading <= format.bias() + 1) {
    // The leading one, and a carry out of the fraction, add themselves to the exponent field.
    const std::uint64_t magnitude = (static_cast<std::uint64_t>(leading - lowest) << format.fraction_bits) +
                                    round_to_units(x, leading - format.fraction_bits, rounding);
    if (magnitude <= format.largest()) return sign | magnitude;
  }
  const bool inward = rounding == Rounding::toward_zero || rounding == (x.negative ? Rounding::up : Rounding::down);
  return sign | (inward ? format.largest() : format.infinity_bits());
}

/// Every NaN becomes the canonical one.
constexpr std::uint64_t convert(FloatFormat to, FloatFormat from, std::uint64_t x,
                                Rounding rounding = Rounding::nearest_even) {
  if (from.is_finite(x)) return pack(to, unpack(from, x), rounding);
  return from.is_nan(x) ? to.canonical_nan() : to.zero(from.is_negative(x)) | to.infinity_bits();
}

}  // namespace gpux::detail::host::ops
