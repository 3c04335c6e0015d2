// Where one thread's `suld`, `sust` or `sured` lands, and what a store writes there.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <gpux/host/ops/texture/form.hpp>
#include <gpux/host/ops/texture/texel.hpp>
#include <gpux/host/texture_table.hpp>

namespace gpux::detail::host::ops::texture {

struct Landing {
  enum class Kind : std::uint8_t {
    inside,
    nowhere,     ///< A load gives zeros, and a store does nothing.
    mismatched,  ///< Likewise: the instruction is for another geometry.
    trapped,
    misaligned,
  };

  Kind kind = Kind::inside;
  std::array<std::int64_t, 3> at{};  ///< x in bytes, y and z.
  unsigned bytes = 0;
  std::uint64_t address = 0;
};

constexpr bool can_reach(Geometry instruction, Geometry surface) {
  if (instruction == Geometry::volume) return surface == Geometry::volume;
  const auto is_line = [](Geometry geometry) { return geometry == Geometry::line || geometry == Geometry::lines; };
  return is_line(instruction) == is_line(surface);
}

/// Without `.p`, x counts bytes, and the format plays no part.
inline Landing landing_of(const ptx::Instruction& instruction, Geometry geometry, const Image& image,
                          const Place& place) {
  const TexelLayout& layout = image.layout;
  const bool is_formatted = instruction.has(".p"_mod);
  const auto coordinate = [&](std::size_t i) -> std::int64_t {
    return static_cast<std::int32_t>(place.coordinates[i]);
  };
  Landing landing{.bytes = is_formatted ? detail::bytes_of(layout.format)
                                        : ptx::bytes_of(instruction.type()) * instruction.vector};
  const std::int64_t unit = landing.bytes;
  landing.at = {coordinate(0) * (is_formatted ? unit : 1), coordinate(1),
                layout.geometry == Geometry::volume ? coordinate(2) : place.layer & 0xFFFFU};
  const std::array<std::int64_t, 3> last{((static_cast<std::int64_t>(layout.row_bytes()) / unit) - 1) * unit,
                                         layout.size[1] - 1, layout.size[2] - 1};
  const auto as = [&](Landing::Kind kind) { return Landing{kind, landing.at, landing.bytes}; };
  if (!can_reach(geometry, layout.geometry)) return as(Landing::Kind::mismatched);
  if (landing.at[0] % unit != 0) return as(Landing::Kind::misaligned);
  const bool clamps = instruction.has(".clamp"_mod);
  for (std::size_t i = 0; i < last.size(); ++i) {
    if (landing.at[i] >= 0 && landing.at[i] <= last[i]) continue;
    if (!clamps && !instruction.has(".zero"_mod)) return as(Landing::Kind::trapped);
    if (!clamps || last[i] < 0) return as(Landing::Kind::nowhere);
    landing.at[i] = std::clamp<std::int64_t>(landing.at[i], 0, last[i]);
  }
  const auto index = [&](std::size_t i) { return static_cast<std::uint64_t>(landing.at[i]); };
  landing.address = image.address_of(index(0), index(1), index(2));
  return landing;
}

/// What `sust.p` makes of a value: an integer saturates, and a half is cut toward zero.
constexpr std::uint32_t formatted(ChannelType type, std::uint32_t value) {
  if (detail::is_float(type)) return type == ChannelType::f16 ? narrowed(value) : value;
  if (!detail::is_signed(type)) return std::min(value, unit_of(type));
  const auto most = static_cast<std::int32_t>(unit_of(type));
  return static_cast<std::uint32_t>(std::clamp(static_cast<std::int32_t>(value), -most - 1, most));
}

using StoredBytes = std::array<std::byte, 16>;

/// `value(i)` gives the elements of the instruction's last operand. Channels beyond them become zero.
template <class Value>
StoredBytes stored_by(const ptx::Instruction& instruction, TexelFormat format, Value value) {
  const bool is_formatted = instruction.has(".p"_mod);
  const std::size_t size = is_formatted ? detail::bytes_of(format.type) : ptx::bytes_of(instruction.type());
  StoredBytes bytes{};
  for (std::size_t i = 0; i < instruction.vector; ++i) {
    const Bits bits = is_formatted ? formatted(format.type, static_cast<std::uint32_t>(value(i))) : value(i);
    std::memcpy(&bytes[i * size], &bits, size);
  }
  return bytes;
}

}  // namespace gpux::detail::host::ops::texture
