// Correctly rounded floating-point arithmetic in any format, computed in integers, with the GPU's NaNs.
#pragma once

#include <algorithm>
#include <bit>
#include <compare>
#include <concepts>
#include <cstdint>
#include <utility>

#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/integer_bits.hpp>
#include <gpux/host/ops/operation.hpp>

namespace gpux::detail::host::ops {

struct FloatMode {
  FloatFormat format;
  Rounding rounding = Rounding::nearest_even;
  bool flushes = false;  ///< `.ftz`: subnormal sources and results are zero.

  /// A source as the operation sees it.
  [[nodiscard]] constexpr Bits read(Bits x) const { return flushes ? format.flush(x) : x; }

  [[nodiscard]] constexpr Bits round(Unpacked x) const {
    const Bits rounded = pack(format, x, rounding);
    if (!flushes || format.magnitude(rounded) > format.smallest_normal()) return rounded;
    return is_tiny(x) ? format.zero(x.negative) : rounded;
  }

  /// Whether `x` is below the normal numbers once rounded to full precision, as if exponents had no lower bound.
  [[nodiscard]] constexpr bool is_tiny(Unpacked x) const {
    const int unit = format.smallest_normal_exponent() - format.fraction_bits - 1;
    return x.significand == 0 || round_to_units(x, unit, rounding) < 2 * format.smallest_normal();
  }
};

/// The result of an operation that has none. In f64 it is the first NaN of `sources`, made quiet, if there is one.
constexpr Bits nan_from(FloatFormat format, std::same_as<Bits> auto... sources) {
  if (format != f64) return format.canonical_nan();
  const Bits invalid = f64.sign_bit() | f64.infinity_bits() | f64.quiet_bit();
  for (const Bits source : {sources..., invalid}) {
    if (f64.is_nan(source)) return source | f64.quiet_bit();
  }
  return invalid;
}

/// Arithmetic on finite numbers, exact but for a sticky lowest bit. `Word` is 64 or 128 bits wide, and must hold twice
/// the precision of the result, plus some bits.
namespace exact {

template <class Word>
struct Number {
  bool negative;
  int exponent;
  Word significand;
};

constexpr int leading_zeros(std::uint64_t x) { return std::countl_zero(x); }
constexpr int leading_zeros(Uint128 x) {
  const auto high = static_cast<std::uint64_t>(x >> 64);
  return high != 0 ? leading_zeros(high) : 64 + leading_zeros(static_cast<std::uint64_t>(x));
}

/// Shifts right, and sets the lowest bit if a one is lost.
template <class Word>
constexpr Word shift_sticky(Word x, int amount) {
  if (amount >= int{width_of<Word>}) return Word{x != 0};
  return (x >> amount) | Word{(x >> amount << amount) != x};
}

/// The same number, which is not zero, with its leading one raised to bit `position`.
template <class Word>
constexpr Number<Word> normalize(Number<Word> x, int position) {
  const int shift = position - (int{width_of<Word>} - 1 - leading_zeros(x.significand));
  return {x.negative, x.exponent - shift, x.significand << shift};
}

template <class Word>
constexpr Number<Word> widen(Unpacked x) {
  return {x.negative, x.exponent, x.significand};
}

template <class Word>
constexpr Unpacked narrow(Number<Word> x) {
  const int excess = std::max(int{width_of<Word>} - 64 - leading_zeros(x.significand), 0);
  return {x.negative, x.exponent + excess, static_cast<std::uint64_t>(shift_sticky(x.significand, excess))};
}

template <class Word>
constexpr Number<Word> product(Unpacked x, Unpacked y) {
  return {x.negative != y.negative, x.exponent + y.exponent, Word{x.significand} * y.significand};
}

/// `rounding` gives a zero its sign.
template <class Word>
constexpr Unpacked sum(Number<Word> x, Number<Word> y, Rounding rounding) {
  const bool opposite = x.negative != y.negative;
  const Unpacked zero{opposite ? rounding == Rounding::down : x.negative};
  if (x.significand == 0) return y.significand == 0 ? zero : narrow(y);
  if (y.significand == 0) return narrow(x);

  x = normalize(x, width_of<Word> - 3);
  y = normalize(y, width_of<Word> - 3);
  const int exponent = std::max(x.exponent, y.exponent);
  const Word first = shift_sticky(x.significand, exponent - x.exponent);
  const Word second = shift_sticky(y.significand, exponent - y.exponent);
  const Word total = opposite ? first - second : first + second;
  if (total == 0) return zero;
  const bool wrapped = (total >> (width_of<Word> - 1)) != 0;
  return narrow<Word>({x.negative != wrapped, exponent, wrapped ? 0 - total : total});
}

/// Neither number is zero.
template <class Word>
constexpr Unpacked quotient(Unpacked dividend, Unpacked divisor) {
  const auto x = normalize(widen<Word>(dividend), width_of<Word> - 2);
  const auto y = normalize(widen<Word>(divisor), (width_of<Word> / 2) - 1);
  const Word whole = x.significand / y.significand;
  const bool inexact = whole * y.significand != x.significand;
  return narrow<Word>({x.negative != y.negative, x.exponent - y.exponent, whole | Word{inexact}});
}

/// `square` is positive.
template <class Word>
constexpr Unpacked root(Unpacked square) {
  auto x = normalize(widen<Word>(square), width_of<Word> - 4);
  if (x.exponent % 2 != 0) x = normalize(x, width_of<Word> - 3);
  // Newton's steps fall toward the root, and stop falling at its whole part.
  Word whole = Word{1} << ((width_of<Word> / 2) - 1);
  for (Word next = (whole + (x.significand / whole)) / 2; next < whole; next = (whole + (x.significand / whole)) / 2) {
    whole = next;
  }
  return narrow<Word>({false, x.exponent / 2, whole | Word{whole * whole != x.significand}});
}

/// Calls `compute` with a word that is wide enough for `format`.
template <class Compute>
constexpr Unpacked with_word_for(FloatFormat format, Compute compute) {
  return format == f64 ? compute(Uint128{}) : compute(std::uint64_t{});
}

}  // namespace exact

constexpr Bits add(FloatMode mode, Bits a, Bits b) {
  const FloatFormat format = mode.format;
  if (!format.is_finite(a) || !format.is_finite(b)) {
    if (format.is_nan(a) || format.is_nan(b) || (a ^ b) == format.sign_bit()) return nan_from(format, b, a);
    return format.is_finite(a) ? b : a;
  }
  return mode.round(exact::sum(exact::widen<Bits>(unpack(format, mode.read(a))),
                               exact::widen<Bits>(unpack(format, mode.read(b))), mode.rounding));
}

constexpr Bits subtract(FloatMode mode, Bits a, Bits b) {
  return add(mode, a, mode.format.is_nan(b) ? b : b ^ mode.format.sign_bit());
}

/// The product of two numbers, of which one at least is infinite or NaN.
constexpr Bits nonfinite_product(FloatFormat format, Bits a, Bits b) {
  if (format.is_nan(a) || format.is_nan(b) || format.is_zero(a) || format.is_zero(b)) return nan_from(format, b, a);
  return format.zero(format.is_negative(a ^ b)) | format.infinity_bits();
}

constexpr Bits multiply(FloatMode mode, Bits a, Bits b) {
  const FloatFormat format = mode.format;
  a = mode.read(a);
  b = mode.read(b);
  if (!format.is_finite(a) || !format.is_finite(b)) return nonfinite_product(format, a, b);
  return mode.round(exact::with_word_for(format, [&]<class Word>(Word) {
    return exact::narrow(exact::product<Word>(unpack(format, a), unpack(format, b)));
  }));
}

constexpr Bits fused_multiply_add(FloatMode mode, Bits a, Bits b, Bits c) {
  const FloatFormat format = mode.format;
  a = mode.read(a);
  b = mode.read(b);
  if (!format.is_finite(a) || !format.is_finite(b) || !format.is_finite(c)) {
    if (format.is_nan(a) || format.is_nan(b) || format.is_nan(c)) return nan_from(format, b, c, a);
    if (format.is_finite(a) && format.is_finite(b)) return c;
    const Bits product = nonfinite_product(format, a, b);
    return (product ^ c) == format.sign_bit() ? nan_from(format) : product;
  }
  return mode.round(exact::with_word_for(format, [&]<class Word>(Word) {
    return exact::sum(exact::product<Word>(unpack(format, a), unpack(format, b)),
                      exact::widen<Word>(unpack(format, mode.read(c))), mode.rounding);
  }));
}

constexpr Bits divide(FloatMode mode, Bits a, Bits b) {
  const FloatFormat format = mode.format;
  a = mode.read(a);
  b = mode.read(b);
  const bool infinite = format.is_infinite(a) || format.is_zero(b);
  const bool zero = format.is_zero(a) || format.is_infinite(b);
  if (format.is_nan(a) || format.is_nan(b) || (infinite && zero)) return nan_from(format, a, b);
  if (infinite || zero) return format.zero(format.is_negative(a ^ b)) | (infinite ? format.infinity_bits() : 0);
  return mode.round(exact::with_word_for(
      format, [&]<class Word>(Word) { return exact::quotient<Word>(unpack(format, a), unpack(format, b)); }));
}

constexpr Bits square_root(FloatMode mode, Bits a) {
  const FloatFormat format = mode.format;
  a = mode.read(a);
  if (format.is_zero(a) || a == format.infinity_bits()) return a;
  if (format.is_nan(a) || format.is_negative(a)) return nan_from(format, a);
  return mode.round(
      exact::with_word_for(format, [&]<class Word>(Word) { return exact::root<Word>(unpack(format, a)); }));
}

/// The nearest whole number in the direction of the mode.
constexpr Bits round_to_integral(FloatMode mode, Bits a) {
  if (mode.format.is_nan(a)) return nan_from(mode.format, a);
  const Unpacked x = unpack(mode.format, mode.read(a));
  return x.exponent >= 0 ? a : pack(mode.format, {x.negative, 0, round_to_units(x, 0, mode.rounding)});
}

constexpr std::partial_ordering order(FloatMode mode, Bits a, Bits b) {
  const FloatFormat format = mode.format;
  if (format.is_nan(a) || format.is_nan(b)) return std::partial_ordering::unordered;
  const auto rank = [&](Bits x) {
    const auto magnitude = static_cast<std::int64_t>(format.magnitude(mode.read(x)));
    return format.is_negative(x) ? -magnitude : magnitude;
  };
  return rank(a) <=> rank(b);
}

}  // namespace gpux::detail::host::ops
