// The linear filter: its weights, and the sum of one channel of the texels under it.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <cstddef>
#include <cstdint>

#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/texture/texel.hpp>

namespace gpux::detail::host::ops::texture {

inline constexpr int weight_bits = 8;
inline constexpr int full_weight = 1 << weight_bits;

/// The corners of a cell are numbered x + 2y + 4z.
inline constexpr std::size_t corner_count = 8;
template <class T>
using Corners = std::array<T, corner_count>;

struct Weights {
  Corners<int> shares{};  ///< In 256ths.
  unsigned axes = 0;      ///< A bit for each that has a fraction.

  /// Its share may still have been rounded to nothing.
  [[nodiscard]] constexpr bool reads(std::size_t corner) const { return (corner & ~std::size_t{axes}) == 0; }
};

/// `fractions` are in 256ths, and so are the weights, which always add up to one. That is shared out along z, then x,
/// then y; on a tie the farther half wins, but for y on the near side of x.
constexpr Weights weights_for(const std::array<int, 3>& fractions) {
  const auto share = [](int whole, int fraction) { return ((whole * fraction) + (full_weight / 2)) >> weight_bits; };
  const auto [x, y, z] = fractions;
  Corners<int> weights{};
  for (const std::size_t first : {0U, 4U}) {
    const int plane = first == 0 ? full_weight - z : z;
    const int far = share(plane, x);
    weights[first] = share(plane - far, full_weight - y);
    weights[first + 2] = plane - far - weights[first];
    weights[first + 3] = share(far, y);
    weights[first + 1] = far - weights[first + 3];
  }
  return {weights, (x != 0 ? 1U : 0U) | (y != 0 ? 2U : 0U) | (z != 0 ? 4U : 0U)};
}

/// The filter works in 16 bits, to which the sum of 8-bit channels is stretched.
constexpr std::uint32_t blend_integers(ChannelType type, const Corners<int>& weights,
                                       const Corners<std::uint32_t>& stored) {
  std::int64_t sum = 0;
  for (std::size_t i = 0; i < corner_count; ++i) sum += weights[i] * integer_in(type, stored[i]);
  if (type == ChannelType::s8) return normalized(sum + (((257 * (sum >> 4)) + 1024) >> 11), unit_of(ChannelType::s16));
  if (type == ChannelType::u8) sum *= 257;
  return normalized((sum + (full_weight / 2)) >> weight_bits,
                    unit_of(type == ChannelType::s16 ? type : ChannelType::u16));
}

/// A half keeps its subnormals.
constexpr std::uint64_t flushed(FloatFormat format, std::uint64_t x) { return format == f32 ? format.flush(x) : x; }

inline constexpr int guard_bits = 4;

/// `value` × 2^`exponent`
struct Scaled {
  std::int64_t value = 0;
  int exponent = INT_MIN / 2;
};

/// The sum of the four corners from `first` on, each cut toward zero a few bits below the last of the largest.
constexpr Scaled blend_plane(FloatFormat format, const Corners<int>& weights, const Corners<std::uint32_t>& stored,
                             std::size_t first) {
  Scaled sum;
  std::array<Unpacked, 4> values{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (weights[first + i] == 0) continue;
    values[i] = unpack(format, flushed(format, stored[first + i]));
    sum.exponent = std::max(sum.exponent, values[i].exponent - guard_bits);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (weights[first + i] == 0) continue;
    const auto cut = static_cast<std::int64_t>(round_to_units(values[i], sum.exponent, Rounding::toward_zero));
    sum.value += weights[first + i] * (values[i].negative ? -cut : cut);
  }
  return sum;
}

/// In the texels' own format.
constexpr std::uint64_t blend_floats(FloatFormat format, const Weights& weights, const Corners<std::uint32_t>& stored) {
  std::uint64_t infinite = 0;
  bool all_minus_zero = true;
  for (std::size_t i = 0; i <= weights.axes; ++i) {
    if (!weights.reads(i)) continue;
    all_minus_zero = all_minus_zero && flushed(format, stored[i]) == format.sign_bit();
    if (format.is_finite(stored[i])) continue;
    if (format.is_nan(stored[i]) || (infinite != 0 && infinite != stored[i])) return format.canonical_nan();
    infinite = stored[i];
  }
  if (infinite != 0) return infinite;

  const Scaled near = blend_plane(format, weights.shares, stored, 0);
  const Scaled far = weights.reads(4) ? blend_plane(format, weights.shares, stored, 4) : Scaled{};
  // Both are rounded down to a place that moves with the larger one's exponent, in steps of four bits.
  const int largest = std::max(near.exponent, far.exponent);
  const int exponent = largest - ((largest + guard_bits + format.fraction_bits + format.bias()) & 3);
  const auto aligned = [&](Scaled plane) { return (plane.value * 8) >> std::min(exponent + 3 - plane.exponent, 63); };
  const std::int64_t sum = aligned(near) + aligned(far);
  const Unpacked exact{sum < 0 || all_minus_zero, exponent - weight_bits,
                       static_cast<std::uint64_t>(sum < 0 ? -sum : sum)};
  return flushed(format, pack(format, exact, Rounding::nearest_away));
}

/// As an f32. An infinity or a NaN in any corner that is read decides the result.
constexpr std::uint32_t blend(ChannelType type, const Weights& weights, const Corners<std::uint32_t>& stored) {
  if (type == ChannelType::f32) return static_cast<std::uint32_t>(blend_floats(f32, weights, stored));
  if (type == ChannelType::f16) return widened(static_cast<std::uint32_t>(blend_floats(f16, weights, stored)));
  return blend_integers(type, weights.shares, stored);
}

}  // namespace gpux::detail::host::ops::texture
