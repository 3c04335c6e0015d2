// The messages for arrays and textures. A copy names an array in its `Place`.
#pragma once

#include <cstdint>

#include <gpux/core/texels.hpp>
#include <gpux/remote/wire/messages.hpp>

namespace gpux::detail::remote {

template <>
inline constexpr ChannelType highest<ChannelType> = ChannelType::f32;
template <>
inline constexpr Geometry highest<Geometry> = Geometry::pitched;
template <>
inline constexpr Filter highest<Filter> = Filter::linear;
template <>
inline constexpr AddressMode highest<AddressMode> = AddressMode::mirror;

template <>
struct Fields<TexelFormat> {
  static void of(TexelFormat& it, auto& list) { list(it.type, it.channels); }
};

template <>
struct Fields<TexelLayout> {
  static void of(TexelLayout& it, auto& list) { list(it.geometry, it.format, it.size); }
};

template <>
struct Fields<Sampler> {
  static void of(Sampler& it, auto& list) {
    list(it.filter, it.address, it.normalized_coordinates, it.normalized_reads, it.border);
  }
};

/// Its array is an id, and its address travels beside it.
template <>
struct Fields<TextureDescription> {
  static void of(TextureDescription& it, auto& list) {
    list(it.is_surface, it.layout, it.array, it.pitch, it.format, it.first_z, it.count_z, it.sampler);
  }
};

namespace message {

struct CreateArray {
  static constexpr Kind kind = 14;
  using Reply = Nothing;
  Id device = 0;
  Id array = 0;
  TexelLayout layout{};
  void fields(auto& list) { list(device, array, layout); }
};

struct CreateTexture {
  static constexpr Kind kind = 15;
  using Reply = std::uint64_t;  ///< What a kernel is given.
  Id device = 0;
  Id texture = 0;
  TextureDescription description{};
  Address address = 0;
  void fields(auto& list) { list(device, texture, description, address); }
};

}  // namespace message
}  // namespace gpux::detail::remote
