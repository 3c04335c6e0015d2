// From a coordinate to the texels of one axis, in the GPU's fixed point; and from a direction to a cubemap's face.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <gpux/core/texels.hpp>
#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/soft_float.hpp>
#include <gpux/host/ops/texture/blend.hpp>

namespace gpux::detail::host::ops::texture {

struct Axis {
  std::int64_t size;
  AddressMode mode;
  int places;  ///< The bits after the point that a normalised coordinate keeps; 0 if it counts texels.
};

/// The GPU keeps more for larger textures.
constexpr int normalized_places(const TexelLayout& layout, std::size_t axis) {
  constexpr std::uint32_t deepest_small_volume = 2300;
  const std::uint32_t longest = std::max(layout.size[0], layout.size[1]);
  if (layout.geometry == Geometry::volume) {
    return layout.size[2] > deepest_small_volume || (axis < 2 && longest > 8192) ? 22 : 21;
  }
  if (longest <= 8192) return 21;
  return longest <= (layout.is_layered() ? 16'384U : 65'536U) ? 22 : 23;
}

/// A position on an axis counts 512ths of a texel: one bit more than a weight has, to round it by.
inline constexpr int position_bits = weight_bits + 1;

/// The floor of an f32 in units of 2^-`places`. A NaN or a subnormal is zero. One that is huge, and so a multiple of
/// any period, stays just that.
constexpr std::int64_t fixed_point(std::uint32_t coordinate, int places) {
  if (f32.is_nan(coordinate)) return 0;
  Unpacked number = unpack(f32, f32.flush(coordinate));
  number.exponent = std::min(number.exponent, 1);
  if (!f32.is_finite(coordinate)) number.significand = f32.smallest_normal();
  const auto magnitude = static_cast<std::int64_t>(round_to_units(number, -places, Rounding::down));
  return number.negative ? -magnitude : magnitude;
}

constexpr std::int64_t position_of(std::uint32_t coordinate, const Axis& axis) {
  if (axis.places == 0) return fixed_point(coordinate, position_bits);
  const int places = axis.places;
  const std::int64_t fixed = fixed_point(coordinate, places);
  // Whole periods change nothing once no offset can lead back inside, and the product then fits.
  const std::int64_t period = std::int64_t{64} << places;
  const std::int64_t near = (fixed % period) + (fixed <= -period ? -period : 0) + (fixed >= period ? period : 0);
  return (near * axis.size) >> (places - position_bits);
}

/// Empty for the border.
constexpr std::optional<std::uint32_t> texel_at(std::int64_t index, const Axis& axis) {
  if (index < 0 || index >= axis.size) {
    if (axis.mode == AddressMode::border) return std::nullopt;
    const std::int64_t period = axis.mode == AddressMode::wrap ? axis.size : 2 * axis.size;
    const std::int64_t phase = ((index % period) + period) % period;
    index = axis.mode == AddressMode::clamp ? std::clamp<std::int64_t>(index, 0, axis.size - 1)
                                            : std::min(phase, (2 * axis.size) - 1 - phase);
  }
  return static_cast<std::uint32_t>(index);
}

/// A place on a cubemap, with normalised coordinates.
struct FacePoint {
  std::uint32_t face;
  std::uint32_t x;
  std::uint32_t y;
};

/// The assembler scales the direction by the reciprocal of its largest part, so the GPU need not divide.
inline FacePoint project(std::array<std::uint32_t, 3> direction) {
  constexpr ops::FloatMode mode{f32};
  Bits largest = 0;
  for (const std::uint32_t part : direction) largest = std::max(largest, f32.is_nan(part) ? 0 : f32.magnitude(part));
  const Bits scale = f32.flush(divide(mode, f32.one(), f32.flush(largest)));
  std::array<std::int64_t, 3> lengths{};
  for (std::size_t i = 0; i < direction.size(); ++i) {
    const Bits part = multiply(mode, direction[i], scale);
    // A NaN is a zero that loses every tie.
    direction[i] = f32.is_nan(part) ? 0 : static_cast<std::uint32_t>(f32.flush(part));
    lengths[i] = f32.is_nan(part) ? -1 : static_cast<std::int64_t>(f32.magnitude(direction[i]));
    if (lengths[i] == 0) direction[i] = 0;
  }
  const auto [x, y, z] = direction;
  const auto times_sign = [](std::uint32_t value, std::uint32_t of) { return value ^ (of & 0x8000'0000U); };
  const auto on_face = [&](std::uint32_t axis, std::uint32_t across, std::uint32_t down) {
    const auto from_corner = [&](std::uint32_t part) {
      constexpr Bits half = f32.one() - f32.smallest_normal();
      return static_cast<std::uint32_t>(
          fused_multiply_add({.format = f32, .rounding = Rounding::down}, part, half, half));
    };
    return FacePoint{(2 * axis) + (direction[axis] >> 31U), from_corner(across), from_corner(down)};
  };
  const std::uint32_t minus_y = times_sign(y, ~0U);
  if (lengths[2] >= std::max(lengths[0], lengths[1])) return on_face(2, times_sign(x, z), minus_y);
  if (lengths[1] >= lengths[0]) return on_face(1, x, times_sign(z, y));
  return on_face(0, times_sign(z, ~x), minus_y);
}

}  // namespace gpux::detail::host::ops::texture
