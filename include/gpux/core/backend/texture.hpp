// What a backend supplies for arrays, textures and surfaces.
#pragma once

#include <concepts>
#include <cstdint>

#include <gpux/core/backend/gives.hpp>
#include <gpux/core/backend/parts.hpp>
#include <gpux/core/texels.hpp>

namespace gpux::detail {

/// A `raw::Texture<B>` serves as a surface too. It may outlive its array or its memory, but no work then uses it.
template <class B>
concept HasTexture = requires(raw::Device<B>& device, raw::Stream<B>& stream, const raw::Array<B>& array,
                              const raw::Texture<B>& texture) {
  // Ready on any stream, with no particular values.
  { device.create_array(TexelLayout{}) } -> Gives<raw::Array<B>>;
  { array.handle() } -> std::same_as<ArrayHandle>;
  { device.create_texture(TextureDescription{}) } -> Gives<raw::Texture<B>>;
  // What a kernel is given.
  { texture.handle() } -> std::same_as<std::uint64_t>;
  { stream.submit(command::ArrayCopy{}) } -> Gives<void>;
};

}  // namespace gpux::detail
