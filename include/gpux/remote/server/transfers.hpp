// Makes commands of the copies and fills that a client sends, if they keep to all that a backend may assume.
#pragma once

#include <cstddef>
#include <utility>

#include <gpux/core/backend/memory.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/memory/overlap.hpp>
#include <gpux/memory/strides.hpp>
#include <gpux/remote/server/ledger.hpp>
#include <gpux/remote/wire/boxes.hpp>

namespace gpux::detail::remote::server {

/// Whether `count` things of `size` bytes fit at this pitch, and within any memory.
constexpr bool repeats_soundly(std::size_t count, std::size_t size, std::size_t pitch) {
  return count == 1 || (count > 1 && pitch >= size && pitch <= largest_allocation / count);
}

/// From the first byte of the box to its last.
inline Expected<message::Range> extent_of(const message::Box& box, const message::Place& place) {
  bool is_sound =
      place.array == 0 && is_sane({place.address, box.bytes}) && repeats_soundly(box.rows, box.bytes, place.row_pitch);
  if (is_sound && box.rows > 1) is_sound = place.row_pitch <= command::Repeat::largest_pitch;
  if (is_sound && box.planes != 1) {
    is_sound = box.rows > 1 && place.plane_pitch % place.row_pitch == 0 &&
               repeats_soundly(box.planes, box.rows * place.row_pitch, place.plane_pitch);
  }
  if (is_sound) return message::Range{place.address, reach_of(box, place)};
  return failure(Errc::invalid_argument, box.planes, " planes of ", box.rows, " rows of ", box.bytes,
                 " bytes cannot lie at pitches of ", place.plane_pitch, " and ", place.row_pitch);
}

// `memory.check` is given each range of device memory that the command uses.

inline Status check_place(auto& memory, const message::Box& box, const message::Place& place) {
  GPUX_TRY(const message::Range extent, extent_of(box, place));
  return memory.check(extent);
}

inline Expected<command::Copy> checked(auto& memory, const message::Copy& given) {
  GPUX_TRY(check_place(memory, given.box, given.from));
  GPUX_TRY(check_place(memory, given.box, given.to));
  const command::Copy copy = copy_of(given, MemoryKind::device, MemoryKind::device);
  StridedCopy strided{{copy.from, copy.to, copy.bytes, copy.from_kind, copy.to_kind}, {}};
  for (const command::Repeat& repeat : {copy.rows, copy.planes}) {
    if (repeat.count > 1)
      strided.axes.push_back({repeat.count, steps(repeat.from_pitch, 1), steps(repeat.to_pitch, 1)});
  }
  if (strided.axes.empty() ? !sides_overlap(copy) : !sides_may_overlap(simplified(std::move(strided)))) return copy;
  return failure(Errc::invalid_argument, "the source and the target overlap");
}

inline Expected<command::Fill> checked(auto& memory, const message::Fill& given) {
  const auto& [box, to, pattern] = given;
  GPUX_TRY(check_place(memory, box, to));
  const std::size_t unit = pattern.size();
  if (unit == 0 || box.bytes % unit != 0 || (box.rows > 1 && to.row_pitch % unit != 0)) {
    return failure(Errc::invalid_argument, "a pattern of ", counted(unit, "byte"), " does not divide the rows");
  }
  return command::Fill{
      pointer_to(to.address), box.bytes, pattern, {box.rows, 0, to.row_pitch}, {box.planes, 0, to.plane_pitch}};
}

}  // namespace gpux::detail::remote::server
