// Which arrays and textures can be made. The limits are those of every GPU since Volta, and hold on every backend.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <gpux/core/backend/memory.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/texels.hpp>

namespace gpux::detail {

inline constexpr unsigned cube_faces = 6;
inline constexpr std::size_t texture_alignment = 512;
inline constexpr std::size_t pitch_alignment = 32;
inline constexpr std::size_t largest_texture_pitch = 2'097'120;
inline constexpr std::uint32_t longest_line_surface = 32'768;

static_assert(allocation_alignment % texture_alignment == 0, "any buffer can be read as a texture");

struct GeometryFacts {
  std::string_view name;
  TexelCounts largest;
};

constexpr GeometryFacts facts_of(Geometry geometry) {
  switch (geometry) {
    case Geometry::line: return {"1-D array", {131'072, 1, 1}};
    case Geometry::plane: return {"2-D array", {131'072, 65'536, 1}};
    case Geometry::volume: return {"3-D array", {16'384, 16'384, 16'384}};
    case Geometry::lines: return {"layered 1-D array", {32'768, 1, 2048}};
    case Geometry::planes: return {"layered 2-D array", {32'768, 32'768, 2048}};
    case Geometry::cube: return {"cubemap", {32'768, 32'768, cube_faces}};
    case Geometry::cubes: return {"layered cubemap", {32'768, 32'768, 2046}};
    case Geometry::linear: return {"span", {1U << 28U, 1, 1}};
    case Geometry::pitched: return {"tensor", {131'072, 65'000, 1}};
  }
  return {"unknown geometry", {0, 0, 0}};
}

inline Status check_format(TexelFormat format) {
  if (format.type > ChannelType::f32) return failure(Errc::invalid_argument, "the format's type is no ChannelType");
  if (format.channels == 1 || format.channels == 2 || format.channels == 4) return {};
  return failure(Errc::invalid_argument, "a texel has 1, 2 or 4 channels, not ", format.channels,
                 "; pad three channels to four");
}

inline Status check_texel_size(TexelFormat format, std::size_t bytes) {
  GPUX_TRY(check_format(format));
  if (bytes_of(format) == bytes) return {};
  return failure(Errc::size_mismatch, "the format has ", counted(bytes_of(format), "byte"), " and a texel ", bytes);
}

/// Along x, y and z. A count that was negative reads so again.
inline Status check_size(Geometry geometry, const std::array<std::size_t, 3>& size) {
  const auto [name, largest] = facts_of(geometry);
  const std::array<std::string_view, 3> axes{"width", "height",
                                             geometry == Geometry::volume ? "depth" : "first extent"};
  for (std::size_t i = 0; i < size.size(); ++i) {
    if (size[i] >= 1 && size[i] <= largest[i]) continue;
    return failure(Errc::invalid_argument, "the ", axes[i], " of a ", name, " of texels is from 1 to ", largest[i],
                   ", not ", static_cast<std::ptrdiff_t>(size[i]));
  }
  const bool is_cubemap = geometry == Geometry::cube || geometry == Geometry::cubes;
  if (!is_cubemap || (size[0] == size[1] && size[2] % cube_faces == 0)) return {};
  return failure(Errc::invalid_argument, "a cubemap has six square faces for each layer, not ", size[2], " of ",
                 size[1], " by ", size[0]);
}

inline Status check_layout(const TexelLayout& layout) {
  GPUX_TRY(check_format(layout.format));
  return check_size(layout.geometry, {layout.size[0], layout.size[1], layout.size[2]});
}

/// The driver would quietly ignore most of what is refused here.
inline Status check_sampler(const Sampler& sampler, TexelFormat format, Geometry geometry) {
  const AddressMode highest = std::ranges::max(sampler.address);
  if (sampler.filter > Filter::linear || highest > AddressMode::mirror) {
    return failure(Errc::invalid_argument, "the filter or an address mode is none of its enumerators");
  }
  if (sampler.normalized_reads && (is_float(format.type) || bytes_of(format.type) == 4)) {
    return failure(Errc::invalid_argument, "normalized_reads is for integers of 8 or 16 bits");
  }
  const bool filters = sampler.filter == Filter::linear;
  if (geometry == Geometry::linear && (filters || sampler.normalized_coordinates || highest != AddressMode::clamp)) {
    return failure(Errc::invalid_argument,
                   "a span is only fetched by index, with no filter, address mode or normalised coordinates; copy it "
                   "to an array");
  }
  if (filters && !is_float(format.type) && !sampler.normalized_reads) {
    return failure(Errc::invalid_argument, "a linear filter gives floats; use float texels, or set normalized_reads");
  }
  if (highest >= AddressMode::wrap && !sampler.normalized_coordinates) {
    return failure(Errc::invalid_argument, "wrap and mirror need normalized_coordinates");
  }
  return {};
}

inline Status check_linear_memory(const TextureDescription& texture) {
  if (reinterpret_cast<std::uintptr_t>(texture.address) % texture_alignment != 0) {
    return failure(Errc::invalid_argument, "the memory must start at a multiple of ", texture_alignment,
                   " bytes, as a whole buffer does");
  }
  const bool fits = texture.pitch >= texture.layout.row_bytes() && texture.pitch <= largest_texture_pitch;
  if (texture.layout.geometry == Geometry::linear || (fits && texture.pitch % pitch_alignment == 0)) return {};
  return failure(Errc::invalid_argument, "the rows are ", static_cast<std::ptrdiff_t>(texture.pitch),
                 " bytes apart, and must be a multiple of ", pitch_alignment, " from their length up to ",
                 largest_texture_pitch, "; allocate the tensor with {.pitched = true}");
}

inline Status check_layers(const TextureDescription& texture) {
  const TexelLayout& layout = texture.layout;
  if (texture.first_z == 0 && texture.count_z == layout.size[2]) return {};
  if (texture.is_surface) return failure(Errc::invalid_argument, "a surface is of a whole array, not of a part");
  const unsigned unit = layout.is_cubemap() ? cube_faces : 1;
  const bool is_inside = texture.first_z < layout.size[2] && texture.count_z - 1 < layout.size[2] - texture.first_z;
  if (layout.is_layered() && is_inside && texture.first_z % unit == 0 && texture.count_z % unit == 0) return {};
  return failure(Errc::invalid_argument, "a texture is of a whole array, or of whole layers of a layered one");
}

/// Whether two boxes of one size, with these first corners, share a texel.
constexpr bool boxes_overlap(const std::array<std::size_t, 3>& a, const std::array<std::size_t, 3>& b,
                             const std::array<std::size_t, 3>& size) {
  for (std::size_t i = 0; i < size.size(); ++i) {
    if (a[i] >= b[i] + size[i] || b[i] >= a[i] + size[i]) return false;
  }
  return true;
}

/// All that can be told from the description alone.
inline Status check_texture(const TextureDescription& texture) {
  const TexelLayout& layout = texture.layout;
  GPUX_TRY(check_layout(layout));
  GPUX_TRY(check_texel_size(texture.format, bytes_of(layout.format)));
  GPUX_TRY(check_layers(texture));
  if (!layout.is_array()) GPUX_TRY(check_linear_memory(texture));
  if (!texture.is_surface) return check_sampler(texture.sampler, texture.format, layout.geometry);
  if (!layout.is_array()) return failure(Errc::invalid_argument, "a surface is of an array");
  if (layout.geometry != Geometry::line || layout.size[0] <= longest_line_surface) return {};
  return failure(Errc::invalid_argument, "a 1-D surface has at most ", longest_line_surface, " texels, not ",
                 layout.size[0]);
}

}  // namespace gpux::detail
