// Arrays, textures and copies of texels, as a backend is handed them: plain data, already checked.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <gpux/core/commands.hpp>
#include <gpux/core/texture_options.hpp>

namespace gpux::detail {

/// The last two are of linear memory, and the others of arrays.
enum class Geometry : std::uint8_t { line, plane, volume, lines, planes, cube, cubes, linear, pitched };

/// Along x, y and z. Layers and faces count along z, those of `Geometry::lines` too.
using TexelCounts = std::array<std::uint32_t, 3>;

struct TexelLayout {
  Geometry geometry = Geometry::line;
  TexelFormat format{};
  TexelCounts size{1, 1, 1};

  [[nodiscard]] bool is_array() const { return geometry < Geometry::linear; }
  [[nodiscard]] bool is_cubemap() const { return geometry == Geometry::cube || geometry == Geometry::cubes; }
  [[nodiscard]] bool is_layered() const {
    return geometry == Geometry::lines || geometry == Geometry::planes || geometry == Geometry::cubes;
  }

  // Without gaps.
  [[nodiscard]] std::size_t row_bytes() const { return std::size_t{size[0]} * bytes_of(format); }
  [[nodiscard]] std::size_t plane_bytes() const { return row_bytes() * size[1]; }
  [[nodiscard]] std::size_t bytes() const { return plane_bytes() * size[2]; }
};

/// What a backend calls an array of its own. Never 0.
using ArrayHandle = std::uint64_t;

/// How a texture is read.
struct Sampler {
  Filter filter = Filter::point;
  std::array<AddressMode, 3> address{};
  bool normalized_coordinates = false;
  bool normalized_reads = false;
  std::array<std::uint32_t, 4> border{};  ///< The bits of floats, or integers if a kernel reads integers.
};

/// A texture or a surface. A surface is of a whole array, and has no use for a sampler.
struct TextureDescription {
  bool is_surface = false;
  TexelLayout layout{};          ///< Of the whole array, or of the linear memory.
  ArrayHandle array = 0;         ///< Or else...
  std::byte* address = nullptr;  ///< ...linear memory, as kernels see it,
  std::size_t pitch = 0;         ///< with this many bytes from one row to the next.
  TexelFormat format{};          ///< That it is read as.
  std::uint32_t first_z = 0;     ///< With `count_z`, whole layers of a layered array; all of any other.
  std::uint32_t count_z = 1;
  Sampler sampler{};
};

namespace command {

/// A box of texels, of which one side or both are in an array. The two share no byte.
struct ArrayCopy {
  /// Where the box begins in an array: x in bytes, y and z.
  struct Corner {
    ArrayHandle array = 0;  ///< 0 if this side is in none.
    std::array<std::size_t, 3> at{};
  };

  /// A side in an array has no address, counts as device memory, and has the pitches that the array would have without
  /// gaps. All pitches hold whatever the counts, and there may be many planes of one row.
  Copy box;
  Corner from{};
  Corner to{};
};

}  // namespace command
}  // namespace gpux::detail
