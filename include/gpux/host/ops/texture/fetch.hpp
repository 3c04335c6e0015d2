// What `tex`, `tld4` and `txq` do for one thread: find the texels, and make results of them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <gpux/core/texture_rules.hpp>
#include <gpux/host/ops/texture/blend.hpp>
#include <gpux/host/ops/texture/coordinate.hpp>
#include <gpux/host/ops/texture/form.hpp>
#include <gpux/host/ops/texture/texel.hpp>
#include <gpux/host/texture_table.hpp>

namespace gpux::detail::host::ops::texture {

/// One thread's instruction.
struct Fetch {
  Geometry geometry = Geometry::line;
  bool has_integers = false;          ///< As coordinates. They name a texel, whatever the sampler says.
  std::optional<unsigned> gathers{};  ///< The channel, of `tld4`.
  Place place{};
  std::array<std::int32_t, 3> offsets{};
  std::optional<std::uint32_t> level{};  ///< With integers. Otherwise the one level that there is serves for any.
};

/// Reads an instruction once, for all its threads.
class FetchForm {
 public:
  explicit FetchForm(const ptx::Instruction& instruction)
      : model_{geometry_of(instruction), instruction.types[1] == ptx::Type::s32} {
    constexpr std::array channels{".r"_mod, ".g"_mod, ".b"_mod, ".a"_mod};
    for (unsigned i = 0; i < channels.size(); ++i) {
      if (instruction.has(channels[i])) model_.gathers = i;
    }
    const unsigned for_level = instruction.has(".level"_mod) ? 1 : 0;
    if (for_level != 0 && model_.has_integers) level_ = source_at(instruction, 2);
    offsets_ = source_at(instruction, instruction.has(".grad"_mod) ? 4 : 2 + for_level);
  }

  /// `source(i)` gives one thread's sources.
  template <class Source>
  [[nodiscard]] Fetch with(Source source) const {
    Fetch fetch = model_;
    fetch.place = place_of(fetch.geometry, source);
    if (level_) fetch.level = static_cast<std::uint32_t>(source(*level_));
    const unsigned unused_bits = fetch.gathers ? 26 : 28;
    for (std::size_t i = 0; offsets_ && i < coordinate_count(fetch.geometry); ++i) {
      fetch.offsets[i] = static_cast<std::int32_t>(source(*offsets_ + i) << unused_bits) >> unused_bits;
    }
    return fetch;
  }

 private:
  Fetch model_;
  std::optional<std::size_t> level_;
  std::optional<std::size_t> offsets_;
};

/// Whether the instruction can read such a texture. If not, the GPU gives zeros.
constexpr bool can_read(const Fetch& fetch, Geometry texture) {
  const auto family = [](Geometry geometry) {
    if (geometry == Geometry::linear) return Geometry::lines;
    if (geometry == Geometry::cubes) return Geometry::cube;
    const bool is_flat = geometry == Geometry::line || geometry == Geometry::planes || geometry == Geometry::pitched;
    return is_flat ? Geometry::plane : geometry;
  };
  if (!fetch.has_integers && texture == Geometry::linear) return false;
  // The assembler makes a 1-D fetch a 2-D one at y = 0, unless it is by index.
  const bool is_by_index = fetch.has_integers && fetch.geometry == Geometry::line;
  return family(is_by_index ? Geometry::linear : fetch.geometry) == family(texture);
}

constexpr std::size_t dimensions_of(Geometry geometry) {
  if (geometry == Geometry::lines || geometry == Geometry::linear) return 1;
  return geometry == Geometry::volume ? 3 : 2;
}

/// The texels that a fetch reads.
struct Cell {
  enum class Use : std::uint8_t { one, blended, gathered };

  /// In place of an address.
  static constexpr std::uint64_t nothing = 0;
  static constexpr std::uint64_t border = 1;

  Use use = Use::one;
  Corners<std::uint64_t> addresses{};
  Weights weights{};
};

/// Whatever the address mode, all is zero outside the texture; but with `.level` the indices are clamped.
inline Cell cell_by_index(const Image& image, const Fetch& fetch) {
  const TexelLayout& layout = image.layout;
  std::array<std::int64_t, 3> at{0, 0, fetch.place.layer};
  for (std::size_t i = 0; i < dimensions_of(layout.geometry); ++i) {
    const std::int64_t offset = layout.geometry == Geometry::linear ? 0 : fetch.offsets[i];
    at[i] = static_cast<std::int32_t>(fetch.place.coordinates[i]) + offset;
  }
  for (std::size_t i = 0; fetch.level && i < at.size(); ++i)
    at[i] = std::clamp<std::int64_t>(at[i], 0, layout.size[i] - 1);
  const auto index = [&](std::size_t i) { return static_cast<std::uint64_t>(at[i]); };
  const bool is_inside = index(0) < layout.size[0] && index(1) < layout.size[1] && index(2) < layout.size[2];
  if (!is_inside || fetch.level.value_or(0) != 0) return {};
  return {.addresses = {image.address_of(index(0) * detail::bytes_of(layout.format), index(1), index(2))}};
}

/// The two texels of one axis that a point lies between, and how far along, in 256ths. An empty one is the border.
struct Neighbours {
  std::array<std::optional<std::uint32_t>, 2> texels{0, 0};
  int fraction = 0;
};

constexpr Neighbours neighbours_of(std::int64_t position, const Axis& axis, Cell::Use use) {
  if (use == Cell::Use::one) return {{texel_at(position >> position_bits, axis)}};
  std::int64_t from_centre = (position + 1 - full_weight) >> 1;
  if (axis.mode == AddressMode::clamp && use == Cell::Use::blended) {
    from_centre = std::clamp<std::int64_t>(from_centre, 0, (axis.size - 1) * full_weight);
  }
  const std::int64_t first = from_centre >> weight_bits;
  return {{texel_at(first, axis), texel_at(first + 1, axis)}, static_cast<int>(from_centre & (full_weight - 1))};
}

inline std::array<Neighbours, 3> neighbours_of(const Image& image, const Fetch& fetch, Cell::Use use) {
  const TexelLayout& layout = image.layout;
  std::array<std::uint32_t, 3> coordinates = fetch.place.coordinates;
  std::array<Neighbours, 3> axes{};
  axes[2].texels[0] = std::min(fetch.place.layer, layout.size[2] - 1);
  if (layout.is_cubemap()) {
    const FacePoint point = project(coordinates);
    coordinates = {point.x, point.y};
    axes[2].texels[0] = (std::min(fetch.place.layer, (layout.size[2] / cube_faces) - 1) * cube_faces) + point.face;
  }
  const bool is_normalized = image.sampler.normalized_coordinates || layout.is_cubemap();
  for (std::size_t i = 0; i < dimensions_of(layout.geometry); ++i) {
    const Axis axis{layout.size[i], image.sampler.address[i], is_normalized ? normalized_places(layout, i) : 0};
    const std::int64_t offset = std::int64_t{fetch.offsets[i]} << position_bits;
    axes[i] = neighbours_of(position_of(coordinates[i], axis) + offset, axis, use);
  }
  return axes;
}

[[gnu::flatten]] inline Cell cell_of(const Image& image, const Fetch& fetch) {
  if (!can_read(fetch, image.layout.geometry)) return {};
  if (fetch.has_integers) return cell_by_index(image, fetch);
  Cell cell{image.sampler.filter == Filter::linear ? Cell::Use::blended : Cell::Use::one};
  if (fetch.gathers) cell.use = Cell::Use::gathered;
  const auto [x, y, z] = neighbours_of(image, fetch, cell.use);
  cell.weights = fetch.gathers ? weights_for({1, 1, 0}) : weights_for({x.fraction, y.fraction, z.fraction});
  const std::uint64_t texel_bytes = detail::bytes_of(image.layout.format);
  for (std::size_t corner = 0; corner <= cell.weights.axes; ++corner) {
    if (!cell.weights.reads(corner)) continue;
    const auto column = x.texels[corner & 1];
    const auto row = y.texels[(corner >> 1) & 1];
    const auto plane = z.texels[corner >> 2];
    cell.addresses[corner] =
        column && row && plane ? image.address_of(*column * texel_bytes, *row, *plane) : Cell::border;
  }
  return cell;
}

/// The corners that `tld4` gives, in its order.
inline constexpr std::array<std::size_t, 4> gathered_corners{2, 3, 1, 0};

/// `texels` has the bytes at each of the cell's addresses, and null for the other corners.
[[gnu::flatten]] inline Channels sample(const Image& image, const Fetch& fetch, const Cell& cell,
                                        const Corners<const std::byte*>& texels) {
  const TexelFormat format = image.layout.format;
  const bool normalizes = image.sampler.normalized_reads;
  const auto texel_in = [&](std::size_t corner) {
    if (texels[corner] != nullptr) return load_texel(format, texels[corner]);
    return cell.addresses[corner] == Cell::border ? border_texel(format, image.sampler) : Channels{};
  };
  Channels results{};
  const auto channels = static_cast<std::size_t>(format.channels);
  if (fetch.gathers) {
    // Each of the four passes through the filter, with all the weight.
    const bool is_filtered = detail::is_float(format.type) || normalizes;
    std::ranges::transform(gathered_corners, results.begin(), [&](std::size_t corner) {
      const std::uint32_t value = texel_in(corner)[*fetch.gathers];
      return is_filtered ? blend(format.type, weights_for({}), {value}) : read_channel(format.type, false, value);
    });
  } else if (cell.use == Cell::Use::one) {
    results = texel_in(0);
    for (std::size_t i = 0; i < channels; ++i) results[i] = read_channel(format.type, normalizes, results[i]);
  } else {
    std::array<Corners<std::uint32_t>, 4> stored{};
    for (std::size_t corner = 0; corner <= cell.weights.axes; ++corner) {
      const Channels texel = texel_in(corner);
      for (std::size_t i = 0; i < texel.size(); ++i) stored[i][corner] = texel[i];
    }
    for (std::size_t i = 0; i < channels; ++i) results[i] = blend(format.type, cell.weights, stored[i]);
  }
  return results;
}

/// The instruction's result of that number. Halves are rounded from the f32s, and the predicate says "resident".
inline Bits result_of(ptx::Type type, const Channels& channels, std::size_t number) {
  const auto half = [&](std::size_t i) { return convert(f16, f32, channels[i]); };
  if (type == ptx::Type::pred) return 1;
  if (type == ptx::Type::f16x2) return half(2 * number) | (half((2 * number) + 1) << 16U);
  return type == ptx::Type::f16 ? half(number) : channels[number];
}

/// What `txq` or `suq` gives for `.width`, `.height` or `.depth`. Layers stand in for the axis after the last.
inline std::uint32_t extent_of(const Image& image, const ptx::Instruction& instruction) {
  const Geometry geometry = image.layout.geometry;
  const auto [width, height, depth] = image.layout.size;
  if (instruction.has(".width"_mod)) return width;
  if (instruction.has(".height"_mod)) {
    if (geometry == Geometry::linear || (geometry == Geometry::line && image.is_surface)) return 0;
    return geometry == Geometry::lines ? depth : height;
  }
  if (image.layout.is_cubemap() && !image.is_surface) return geometry == Geometry::cubes ? depth / cube_faces : 0;
  return geometry == Geometry::volume || geometry == Geometry::planes || image.layout.is_cubemap() ? depth : 0;
}

}  // namespace gpux::detail::host::ops::texture
