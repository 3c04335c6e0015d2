// The channels of one texel: as they are stored, and as a kernel reads them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <gpux/core/texels.hpp>
#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/soft_float.hpp>

namespace gpux::detail::host::ops::texture {

/// Those that the format lacks are zero, the fourth too.
using Channels = std::array<std::uint32_t, 4>;

constexpr unsigned bits_in(ChannelType type) { return 8 * detail::bytes_of(type); }
constexpr std::uint32_t mask_of(ChannelType type) { return ~0U >> (32 - bits_in(type)); }

/// The integer that stands for 1.0 under normalised reads.
constexpr std::uint32_t unit_of(ChannelType type) { return mask_of(type) >> (detail::is_signed(type) ? 1 : 0); }

constexpr std::int64_t integer_in(ChannelType type, std::uint32_t stored) {
  const bool is_negative = detail::is_signed(type) && stored > unit_of(type);
  return std::int64_t{stored} - (is_negative ? std::int64_t{mask_of(type)} + 1 : 0);
}

inline Channels load_texel(TexelFormat format, const std::byte* bytes) {
  Channels stored{};
  const auto load = [&]<class T>(T channel) {
    for (std::size_t i = 0; i < static_cast<std::size_t>(format.channels); ++i) {
      std::memcpy(&channel, bytes + (i * sizeof channel), sizeof channel);
      stored[i] = channel;
    }
  };
  switch (detail::bytes_of(format.type)) {
    case 1: load(std::uint8_t{}); break;
    case 2: load(std::uint16_t{}); break;
    default: load(std::uint32_t{});
  }
  return stored;
}

inline constexpr unsigned half_padding = f32.fraction_bits - f16.fraction_bits;

/// A NaN keeps its payload.
constexpr std::uint32_t widened(std::uint32_t half) {
  if (!f16.is_nan(half)) return static_cast<std::uint32_t>(convert(f32, f16, half));
  return static_cast<std::uint32_t>(f32.zero(f16.is_negative(half)) | f32.infinity_bits() |
                                    (f16.magnitude(half) << half_padding));
}

/// Toward zero. A NaN keeps what it can of its payload.
constexpr std::uint32_t narrowed(std::uint32_t single) {
  if (!f32.is_nan(single)) return static_cast<std::uint32_t>(convert(f16, f32, single, Rounding::toward_zero));
  const std::uint64_t payload = (single >> half_padding) & (f16.smallest_normal() - 1);
  return static_cast<std::uint32_t>(f16.zero(f32.is_negative(single)) | f16.infinity_bits() |
                                    std::max<std::uint64_t>(payload, 1));
}

/// `value / unit` as an f32, and no less than -1. The unit is odd, so the quotient is never a tie.
constexpr std::uint32_t normalized(std::int64_t value, std::uint32_t unit) {
  constexpr int places = 46;
  const auto magnitude = std::min<std::uint64_t>(static_cast<std::uint64_t>(value < 0 ? -value : value), unit);
  return static_cast<std::uint32_t>(
      pack(f32, {value < 0, -places, (magnitude << places) / unit}, Rounding::nearest_away));
}

/// What an unfiltered fetch gives. The instruction's type converts nothing.
constexpr std::uint32_t read_channel(ChannelType type, bool normalizes, std::uint32_t stored) {
  if (detail::is_float(type)) return type == ChannelType::f16 ? widened(stored) : stored;
  const std::int64_t value = integer_in(type, stored);
  return normalizes ? normalized(value, unit_of(type)) : static_cast<std::uint32_t>(value);
}

/// The float is cut to four bits more than the channel has, and a tie then goes toward zero: 0.5 is 127 of 255.
constexpr std::uint32_t quantized(ChannelType type, std::uint32_t single) {
  const bool is_negative = f32.is_negative(single);
  if (f32.is_nan(single) || (is_negative && !detail::is_signed(type))) return 0;
  const int places = static_cast<int>(std::bit_width(unit_of(type))) + 4;
  const std::uint64_t cut =
      round_to_units(unpack(f32, std::min(f32.magnitude(single), f32.one())), -places, Rounding::toward_zero);
  const std::uint64_t code = ((cut * unit_of(type)) + (std::uint64_t{1} << (places - 1)) - 1) >> places;
  return static_cast<std::uint32_t>(is_negative ? 0 - code : code);
}

/// The border's colour is stored as a texel, and then read like one.
constexpr Channels border_texel(TexelFormat format, const Sampler& sampler) {
  Channels stored{};
  for (std::size_t i = 0; i < static_cast<std::size_t>(format.channels); ++i) {
    std::uint32_t bits = sampler.border[i];
    if (format.type == ChannelType::f16) bits = narrowed(bits);
    if (sampler.normalized_reads) bits = quantized(format.type, bits);
    stored[i] = bits & mask_of(format.type);
  }
  return stored;
}

}  // namespace gpux::detail::host::ops::texture
