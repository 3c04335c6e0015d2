// Checks a copy to or from an array, and gives it to a stream.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <utility>

#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/texels.hpp>
#include <gpux/core/texture_rules.hpp>
#include <gpux/runtime/layout.hpp>
#include <gpux/runtime/stream_state.hpp>
#include <gpux/runtime/strided_transfer.hpp>
#include <gpux/runtime/texture_state.hpp>

namespace gpux::detail {

/// One side of a copy, along the axes of the array that takes part.
struct TexelSide {
  const ExtentUse& use;
  std::byte* address = nullptr;
  MemoryKind kind = MemoryKind::device;
  std::size_t row_pitch = 0;
  std::size_t plane_pitch = 0;
  command::ArrayCopy::Corner corner{};
};

inline TexelSide side_of(const TexelUse& texels) {
  const TexelLayout& layout = texels.array().layout;
  TexelAxes at = as_stored(texels.box().first, layout.geometry);
  at[0] *= bytes_of(layout.format);
  return {.use = texels.use(),
          .row_pitch = layout.row_bytes(),
          .plane_pitch = layout.plane_bytes(),
          .corner = {texels.array().handle, at}};
}

/// `memory` has the extents of `texels`.
inline Expected<TexelSide> side_of(const StridedEndpoint& memory, const TexelUse& texels) {
  const TexelLayout& layout = texels.array().layout;
  TexelAxes strides{};
  std::ranges::transform(
      memory.layout.strides.rbegin(), memory.layout.strides.rend(), strides.begin(),
      [](std::ptrdiff_t stride) { return static_cast<std::size_t>(std::max<std::ptrdiff_t>(stride, 0)); });
  strides = as_stored(strides, layout.geometry);
  const auto [width, height, depth] = as_stored(texels.box().size, layout.geometry);
  // Nothing bounds the stride of an axis that is never stepped along.
  const std::size_t rows_if_one = depth > 1 ? strides[2] : width;
  const std::size_t row = height > 1 ? strides[1] : rows_if_one;
  const std::size_t plane = depth > 1 ? strides[2] : row * height;
  const std::size_t bytes = bytes_of(layout.format);
  const bool has_rows =
      (width == 1 || strides[0] == 1) && row >= width && row * bytes <= command::Repeat::largest_pitch;
  if (has_rows && plane % row == 0 && plane / row >= height) {
    return TexelSide{memory.first.use(), memory.first.address(), memory.first.kind(), row * bytes, plane * bytes};
  }
  return failure(Errc::unsupported, "copy: an array is copied in ascending rows and planes, which ",
                 to_string(memory.layout), " do not make; go through a contiguous tensor");
}

/// Both have been checked, and have the same extents.
inline Status check_pair(const TexelUse& from, const TexelUse& to) {
  const TexelLayout& layout = from.array().layout;
  const TexelAxes size = from.box().size;
  const bool is_within_one = &from.array() == &to.array();
  if (is_within_one && boxes_overlap(from.box().first, to.box().first, size)) {
    return failure(Errc::invalid_argument, "copy: the source and the target overlap; go through another array");
  }
  // The driver would take both for the same layer.
  const bool changes_z =
      as_stored(from.box().first, layout.geometry)[2] != as_stored(to.box().first, layout.geometry)[2];
  if (is_within_one && changes_z && layout.geometry != Geometry::volume) {
    return failure(Errc::unsupported, "copy: a layer is not copied to another of the same array; go through a buffer");
  }
  if (as_stored(size, layout.geometry) == as_stored(size, to.array().layout.geometry)) return {};
  return failure(Errc::unsupported, "copy: layers do not become rows, nor rows layers; go through a buffer");
}

/// `texels` is one of the two sides. Returns once an ordinary side is done with.
template <class B>
Status submit_texels(StreamState<B>& stream, const TexelSide& from, const TexelSide& to, const TexelUse& texels) {
  const TexelLayout& layout = texels.array().layout;
  const auto [width, height, depth] = as_stored(texels.box().size, layout.geometry);
  const command::Copy box{from.address,
                          to.address,
                          width * bytes_of(layout.format),
                          from.kind,
                          to.kind,
                          {height, from.row_pitch, to.row_pitch},
                          {depth, from.plane_pitch, to.plane_pitch}};
  if (from.kind == MemoryKind::ordinary || to.kind == MemoryKind::ordinary) GPUX_TRY(admit_ordinary_memory(stream));
  GPUX_TRY(stream.device->tripwires.copy.pass());
  GPUX_TRY(stream.submit("copy", command::ArrayCopy{box, from.corner, to.corner}));
  stream.note_use(from.use);
  stream.note_use(to.use);
  return to.kind == MemoryKind::ordinary ? stream.sync("copy") : Status();
}

/// Between an array and other memory, both checked. `extents` are those of `texels`.
template <class B>
Status enqueue_texel_copy(StreamState<B>& stream, const TexelUse& texels, std::span<const std::size_t> extents,
                          const StridedEndpoint& memory, bool is_upload) {
  const LayoutView shape{extents, {}};
  GPUX_TRY(is_upload ? check_extents(memory.layout, shape) : check_extents(shape, memory.layout));
  if (shape.size() == 0) return {};
  GPUX_TRY(const TexelSide other, side_of(memory, texels));
  const TexelSide array = side_of(texels);
  return submit_texels(stream, is_upload ? other : array, is_upload ? array : other, texels);
}

}  // namespace gpux::detail
