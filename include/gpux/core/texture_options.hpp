// What a texel is made of, and the options of arrays and textures.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

namespace gpux {

enum class ChannelType : std::uint8_t { u8, s8, u16, s16, u32, s32, f16, f32 };

struct TexelFormat {
  ChannelType type = ChannelType::f32;
  int channels = 1;  ///< 1, 2 or 4.

  friend bool operator==(const TexelFormat&, const TexelFormat&) = default;
};

/// What an array's first axis is.
enum class TexelArrayKind : std::uint8_t {
  plain,            ///< An axis like the others: the array has 1, 2 or 3 dimensions.
  layered,          ///< It counts layers of 1 or 2 dimensions, which a texture never blends.
  cubemap,          ///< It counts six square faces: +x, -x, +y, -y, +z, -z.
  layered_cubemap,  ///< It counts faces, six for each layer.
};

struct TexelArrayOptions {
  TexelArrayKind kind = TexelArrayKind::plain;
  /// Needed unless the element is a number, a `std::array` of numbers, or has members `x`, ... as `float4` does.
  std::optional<TexelFormat> format{};
};

enum class Filter : std::uint8_t {
  point,   ///< The texel that holds the point.
  linear,  ///< A blend of the texels around it, with weights in 256ths. The result is a float.
};

/// What lies beyond the edge. The last two need normalised coordinates.
enum class AddressMode : std::uint8_t { clamp, border, wrap, mirror };

/// One mode for all of a texture's axes, or one for each coordinate.
struct AddressModes {
  constexpr AddressModes(AddressMode all = AddressMode::clamp) : x(all) {}
  constexpr AddressModes(AddressMode for_x, AddressMode for_y, AddressMode for_z = AddressMode::clamp)
      : x(for_x), y(for_y), z(for_z) {}

  AddressMode x;
  // If empty, that of x.
  std::optional<AddressMode> y{};
  std::optional<AddressMode> z{};
};

struct TextureOptions {
  Filter filter = Filter::point;
  AddressModes address{};
  /// What a kernel reads under `AddressMode::border`, as nearly as the format holds it.
  std::array<double, 4> border{};
  /// The texture spans 0 to 1 on each axis, instead of 0 to its extent.
  bool normalized_coordinates = false;
  /// Integers of 8 or 16 bits read as floats from 0 to 1, or from -1 to 1 if they are signed.
  bool normalized_reads = false;
  /// Reads the bits of each texel as this format, of the same size. Linear memory needs it as `TexelArrayOptions` does.
  std::optional<TexelFormat> format{};
};

namespace detail {

constexpr bool is_float(ChannelType type) { return type == ChannelType::f16 || type == ChannelType::f32; }

constexpr bool is_signed(ChannelType type) {
  return type == ChannelType::s8 || type == ChannelType::s16 || type == ChannelType::s32;
}

constexpr unsigned bytes_of(ChannelType type) {
  if (type == ChannelType::u8 || type == ChannelType::s8) return 1;
  return type == ChannelType::u16 || type == ChannelType::s16 || type == ChannelType::f16 ? 2 : 4;
}

constexpr unsigned bytes_of(TexelFormat format) {
  return bytes_of(format.type) * static_cast<unsigned>(format.channels);
}

/// Of a texel of `bytes` that holds nothing but such numbers.
template <class Channel>
constexpr std::optional<TexelFormat> format_with(std::size_t bytes) {
  const auto channels = static_cast<int>(bytes / sizeof(Channel));
  if constexpr (std::same_as<Channel, float>) {
    return TexelFormat{ChannelType::f32, channels};
  } else if constexpr (std::integral<Channel> && sizeof(Channel) <= 4) {
    return TexelFormat{static_cast<ChannelType>((sizeof(Channel) / 2 * 2) + std::is_signed_v<Channel>), channels};
  } else {
    return std::nullopt;
  }
}

/// Empty if the type does not tell.
template <class T>
constexpr std::optional<TexelFormat> format_of() {
  if constexpr (requires(T texel) { texel.x; }) {
    return format_with<decltype(T::x)>(sizeof(T));
  } else if constexpr (requires { typename T::value_type; }) {
    return format_with<typename T::value_type>(sizeof(T));
  } else {
    return format_with<T>(sizeof(T));
  }
}

}  // namespace detail
}  // namespace gpux
