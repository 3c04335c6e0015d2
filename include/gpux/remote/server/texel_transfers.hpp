// Checks the copies that have a side in an array.
#pragma once

#include <array>
#include <cstddef>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/texels.hpp>
#include <gpux/remote/server/device.hpp>
#include <gpux/remote/server/objects.hpp>
#include <gpux/remote/server/texture.hpp>
#include <gpux/remote/server/transfers.hpp>

namespace gpux::detail::remote::server {

/// Where a box of whole texels begins in an array that holds all of it.
inline Expected<std::array<std::size_t, 3>> corner_in(const TexelLayout& layout, const message::Box& box,
                                                      const message::Place& place) {
  const std::size_t row = layout.row_bytes();
  const std::size_t plane = layout.plane_bytes();
  const std::array at{place.address % row, place.address % plane / row, place.address / plane};
  const auto fits = [](std::size_t first, std::size_t count, std::size_t size) {
    return first < size && count != 0 && count <= size - first;
  };
  const std::size_t texel = bytes_of(layout.format);
  if (place.row_pitch == row && place.plane_pitch == plane && at[0] % texel == 0 && box.bytes % texel == 0 &&
      fits(at[0], box.bytes, row) && fits(at[1], box.rows, layout.size[1]) && fits(at[2], box.planes, layout.size[2])) {
    return at;
  }
  return failure(Errc::out_of_range, "the box is not one of the array's texels");
}

/// The side that is in no array. Its pitches must hold whatever the counts.
inline Status check_beside_array(auto& memory, const message::Box& box, const message::Place& place) {
  const bool has_rows = place.row_pitch >= box.bytes && place.row_pitch <= command::Repeat::largest_pitch;
  if (!has_rows || place.plane_pitch % place.row_pitch != 0 || place.plane_pitch / place.row_pitch < box.rows ||
      place.plane_pitch > largest_allocation / box.planes) {
    return failure(Errc::invalid_argument, "the pitches do not make rows and planes for the box");
  }
  return memory.check(message::Range{place.address, reach_of(box, place)});
}

/// Checks the sides that are in arrays, and leaves the other to the caller.
template <class B>
Expected<command::ArrayCopy> place_in_arrays(const Device<B>& device, const Objects& objects,
                                             const message::Copy& given) {
  const auto corner_of = [&](const message::Place& place) -> Expected<command::ArrayCopy::Corner> {
    if (place.array == 0) return command::ArrayCopy::Corner{};
    GPUX_TRY(const auto array, objects.find<Array<B>>(place.array, device));
    GPUX_TRY(const auto at, corner_in(array->layout(), given.box, place));
    return command::ArrayCopy::Corner{array->handle(), at};
  };
  command::ArrayCopy copy{};
  GPUX_TRY(copy.from, corner_of(given.from));
  GPUX_TRY(copy.to, corner_of(given.to));
  const message::Box& box = given.box;
  if (copy.from.array == copy.to.array && boxes_overlap(copy.from.at, copy.to.at, {box.bytes, box.rows, box.planes})) {
    return failure(Errc::invalid_argument, "the source and the target overlap");
  }
  return copy;
}

/// `corners`, for the rest of `box`.
inline command::ArrayCopy with_box(command::ArrayCopy corners, const command::Copy& box) {
  corners.box = box;
  if (corners.from.array != 0) corners.box.from = nullptr;
  if (corners.to.array != 0) corners.box.to = nullptr;
  return corners;
}

constexpr bool has_array(const message::Copy& copy) { return copy.from.array != 0 || copy.to.array != 0; }

/// As `checked`, for a copy that `has_array`.
template <class B>
Expected<command::ArrayCopy> checked_texels(const Device<B>& device, const Objects& objects, auto& memory,
                                            const message::Copy& given) {
  GPUX_TRY(const command::ArrayCopy corners, place_in_arrays(device, objects, given));
  for (const message::Place& place : {given.from, given.to}) {
    if (place.array == 0) GPUX_TRY(check_beside_array(memory, given.box, place));
  }
  return with_box(corners, copy_of(given, MemoryKind::device, MemoryKind::device));
}

}  // namespace gpux::detail::remote::server
