// The approximate f32 functions, as fixed sequences of operations that give the same bits in scalars and in vectors.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numbers>

namespace gpux::detail::host::ops::approximate {

/// One f32 in each lane. Arithmetic rounds to nearest, keeps subnormals and is never contracted or reassociated. The
/// functions below may return any NaN: their callers make it canonical, and apply `.ftz` to the source and the result.
template <class T>
concept F32Lanes = requires(T x, std::uint32_t bits, unsigned shift) {
  T{bits};  // The same bits in every lane.
  { x + x } -> std::same_as<T>;
  { x - x } -> std::same_as<T>;
  { x* x } -> std::same_as<T>;
  { x / x } -> std::same_as<T>;
  { fma(x, x, x) } -> std::same_as<T>;
  { if_less(x, x, x, x) } -> std::same_as<T>;  // a < b ? c : d
  // The rest treat the lanes as unsigned integers.
  { add_bits(x, x) } -> std::same_as<T>;
  { x& x } -> std::same_as<T>;
  { x ^ x } -> std::same_as<T>;
  { x << shift } -> std::same_as<T>;
  { x >> shift } -> std::same_as<T>;
};

/// Constants are kept as bits, out of reach of the compiler's floating-point options.
consteval std::uint32_t bits(float value) { return std::bit_cast<std::uint32_t>(value); }
consteval auto coefficients(std::same_as<float> auto... values) { return std::array{bits(values)...}; }

inline constexpr std::uint32_t zero = 0;
inline constexpr std::uint32_t one = bits(1);
inline constexpr std::uint32_t infinity = 0x7f800000;
inline constexpr std::uint32_t smallest_normal = 0x00800000;
inline constexpr std::uint32_t sign_mask = 0x80000000;
inline constexpr std::uint32_t magnitude_mask = 0x7fffffff;
inline constexpr std::uint32_t fraction_mask = 0x007fffff;

// Minimax fits for relative error, from the constant term upward.

/// 2^x on [-1/2, 1/2].
inline constexpr auto exp2_terms = coefficients(1.0F, std::numbers::ln2_v<float>, 0x1.ebfbdcp-3F, 0x1.c6af7cp-5F,
                                                0x1.3b2de0p-7F, 0x1.5f082ep-10F, 0x1.416b52p-13F);
/// log2(1 + x) / x on [sqrt(1/2) - 1, sqrt(2) - 1].
inline constexpr auto log2_terms =
    coefficients(std::numbers::log2e_v<float>, -0x1.715472p-1F, 0x1.ec7366p-2F, -0x1.715b7ep-2F, 0x1.26dd48p-2F,
                 -0x1.e9809ep-3F, 0x1.b94dfap-3F, -0x1.a78034p-3F, 0x1.01ba3cp-3F);
/// sin(2 pi x) / x on [-1/4, 1/4], in x^2.
inline constexpr auto sine_terms =
    coefficients(0x1.921fb6p+2F, -0x1.4abbf0p+5F, 0x1.466f3ep+6F, -0x1.32e974p+6F, 0x1.4701e0p+5F);
/// tanh(x) / x on [-8, 8], as a quotient in x^2.
inline constexpr auto tanh_numerator = coefficients(1.0F, 0x1.f3e5f8p-4F, 0x1.1ec180p-9F, 0x1.d6dbeap-19F);
inline constexpr auto tanh_denominator = coefficients(1.0F, 0x1.d24b88p-2F, 0x1.5280a8p-6F, 0x1.161c8ep-13F);

template <std::size_t first = 0, F32Lanes T, std::size_t count>
constexpr T polynomial(const T& x, const std::array<std::uint32_t, count>& terms) {
  if constexpr (first + 1 == count) {
    return T{terms[first]};
  } else {
    return fma(polynomial<first + 1>(x, terms), x, T{terms[first]});
  }
}

/// A NaN in `x` stays.
template <F32Lanes T>
constexpr T at_most(const T& x, const T& limit) {
  return if_less(limit, x, limit, x);
}

template <F32Lanes T>
constexpr T ex2(const T& x) {
  const T lowest{bits(-152)};
  const T bounded = at_most(if_less(x, lowest, lowest, x), T{bits(128)});
  // Adding this rounds x to a whole number, and leaves that in the low bits with twice the exponent's bias.
  const T shifter{bits(0x1.8p23F + 254)};
  const T shifted = bounded + shifter;
  const T fraction = bounded - (shifted - shifter);
  // Two factors reach subnormal and infinite results with one rounding.
  return polynomial(fraction, exp2_terms) * (shifted >> 1 << 23) * (add_bits(shifted, T{1}) >> 1 << 23);
}

template <F32Lanes T>
constexpr T lg2(const T& x) {
  constexpr std::uint32_t root_of_half = bits(0x1.6a09e6p-1F);
  const T normal = if_less(x, T{smallest_normal}, x * T{bits(0x1p24F)}, x);
  const T bias = if_less(x, T{smallest_normal}, T{bits(0x1p23F + 127 + 24)}, T{bits(0x1p23F + 127)});
  // Split into a power of two and a factor between sqrt(1/2) and sqrt(2).
  const T split = add_bits(normal, T{one - root_of_half});
  const T exponent = ((split >> 23) ^ T{bits(0x1p23F)}) - bias;
  const T offset = add_bits(split & T{fraction_mask}, T{root_of_half}) - T{one};
  const T logarithm = fma(polynomial(offset, log2_terms), offset, exponent);

  const T not_positive = if_less(x, T{zero}, T{magnitude_mask}, T{sign_mask | infinity});
  return if_less(x, T{infinity}, if_less(T{zero}, x, logarithm, not_positive), x);
}

/// The angle |x| as a part of a turn, in [-1/2, 1/2]. As on the GPU, the number of turns is first cut toward zero to an
/// f32, and that error outweighs all others for a large angle.
template <F32Lanes T>
constexpr T turns(const T& x) {
  const T per_radian{bits(0x1.45f306p-3F)};
  const T angle = x & T{magnitude_mask};
  const T nearest = angle * per_radian;
  const T error = fma(angle, per_radian, nearest ^ T{sign_mask});
  const T cut = if_less(error, T{zero}, add_bits(nearest, T{~zero}), nearest);

  const T shifter{bits(0x1p23F)};  // From here on every f32 is whole.
  const T whole = if_less(cut, shifter, (cut + shifter) - shifter, cut);
  return if_less(cut, T{smallest_normal}, T{zero}, cut - whole);
}

/// The sine of at most a quarter of a turn, either way. Rounding alone would let it pass 1.
template <F32Lanes T>
constexpr T sine_of_turns(const T& x) {
  return at_most((x & T{magnitude_mask}) * polynomial(x * x, sine_terms), T{one}) ^ (x & T{sign_mask});
}

template <F32Lanes T>
constexpr T sin(const T& x) {
  const T angle = turns(x);
  const T size = angle & T{magnitude_mask};
  return sine_of_turns(at_most(size, T{bits(0.5F)} - size)) ^ ((angle ^ x) & T{sign_mask});
}

template <F32Lanes T>
constexpr T cos(const T& x) {
  return sine_of_turns(T{bits(0.25F)} - (turns(x) & T{magnitude_mask}));
}

/// As on the GPU, it is 1 from 8 on.
template <F32Lanes T>
constexpr T tanh(const T& x) {
  const T size = x & T{magnitude_mask};
  const T square = size * size;
  const T ratio = size * polynomial(square, tanh_numerator) / polynomial(square, tanh_denominator);
  return if_less(T{bits(8) - 1}, size, T{one}, at_most(ratio, T{one})) ^ (x & T{sign_mask});
}

}  // namespace gpux::detail::host::ops::approximate
