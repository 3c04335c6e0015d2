// The remote backend's arrays, textures and surfaces.
#pragma once

#include <cstdint>
#include <utility>

#include <gpux/core/backend/distant.hpp>
#include <gpux/core/texels.hpp>
#include <gpux/remote/client/lane.hpp>
#include <gpux/remote/client/peer.hpp>
#include <gpux/remote/wire/texture_messages.hpp>

namespace gpux::detail::remote::client {

struct Array {
  [[nodiscard]] ArrayHandle handle() const { return lease.id(); }

  Lease lease;
};

struct Texture {
  [[nodiscard]] std::uint64_t handle() const { return native; }

  Lease lease;
  std::uint64_t native;
};

/// A side in an array goes by its offset there, so that the copy can be cut into pieces like any other.
inline Transfer transfer_of(const command::ArrayCopy& given) {
  const auto address = [](const command::ArrayCopy::Corner& corner, std::size_t row_pitch, std::size_t plane_pitch) {
    const auto [x, y, z] = corner.at;
    return pointer_to(distant_copy_offset + x + (y * row_pitch) + (z * plane_pitch));
  };
  command::Copy box = given.box;
  if (given.from.array != 0) box.from = address(given.from, box.rows.from_pitch, box.planes.from_pitch);
  if (given.to.array != 0) box.to = address(given.to, box.rows.to_pitch, box.planes.to_pitch);
  return {box, given.from.array, given.to.array};
}

}  // namespace gpux::detail::remote::client
