// The rows and planes of a copy or a fill, as a message has them and as a command does.
#pragma once

#include <cstddef>

#include <gpux/core/backend/distant.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/remote/wire/messages.hpp>

namespace gpux::detail::remote {

template <class Command>
message::Box box_of(const Command& command) {
  return {command.bytes, command.rows.count, command.planes.count};
}

/// Of a copy's side in device memory.
inline Address device_address(const std::byte* pointer) {
  return address_of(pointer) & ~static_cast<Address>(distant_copy_offset);
}

inline message::Place source_of(const command::Copy& copy, Id array = 0) {
  return {device_address(copy.from), copy.rows.from_pitch, copy.planes.from_pitch, array};
}

template <class Command>
message::Place target_of(const Command& command, Id array = 0) {
  return {device_address(command.to), command.rows.to_pitch, command.planes.to_pitch, array};
}

/// With its rows side by side.
inline message::Place packed_place(const std::byte* first, const message::Box& box) {
  return {address_of(first), box.bytes, box.bytes * box.rows};
}

inline command::Copy copy_of(const message::Copy& copy, MemoryKind from_kind, MemoryKind to_kind) {
  return {pointer_to(copy.from.address),
          pointer_to(copy.to.address),
          copy.box.bytes,
          from_kind,
          to_kind,
          {copy.box.rows, copy.from.row_pitch, copy.to.row_pitch},
          {copy.box.planes, copy.from.plane_pitch, copy.to.plane_pitch}};
}

/// From its first byte to its last. The caller knows that this does not overflow.
inline std::size_t reach_of(const message::Box& box, const message::Place& place) {
  return ((box.planes - 1) * place.plane_pitch) + ((box.rows - 1) * place.row_pitch) + box.bytes;
}

}  // namespace gpux::detail::remote
