// What a backend supplies for arrays, textures and surfaces.
#pragma once

#include <concepts>
#include <cstdint>

#include <gpux/core/backend/gives.hpp>
#include <gpux/core/texels.hpp>

namespace gpux::detail {

/// A `B::Texture` serves as a surface too. It may outlive its array or its memory, but no work then uses it.
template <class B>
concept HasTexture = requires(typename B::Device& device, typename B::Stream& stream, const typename B::Array& array,
                              const typename B::Texture& texture) {
  // Ready on any stream, with no particular values.
  { device.create_array(TexelLayout{}) } -> Gives<typename B::Array>;
  { array.handle() } -> std::same_as<ArrayHandle>;
  { device.create_texture(TextureDescription{}) } -> Gives<typename B::Texture>;
  // What a kernel is given.
  { texture.handle() } -> std::same_as<std::uint64_t>;
  { stream.submit(command::ArrayCopy{}) } -> Gives<void>;
};

}  // namespace gpux::detail
