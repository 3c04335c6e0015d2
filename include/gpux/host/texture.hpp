// The host backend's arrays, textures and surfaces. An array is device memory, and its handle is its address.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <gpux/core/commands.hpp>
#include <gpux/core/handle.hpp>
#include <gpux/core/texels.hpp>
#include <gpux/core/unique_function.hpp>
#include <gpux/host/texture_table.hpp>

namespace gpux::detail::host {

class Array {
 public:
  /// `release` owns the texels, and takes them out of the address space.
  Array(std::byte* texels, UniqueFunction<> release) : owned_(texels, Release{std::move(release)}) {}

  [[nodiscard]] ArrayHandle handle() const { return std::bit_cast<ArrayHandle>(owned_.get()); }

 private:
  struct Release {
    UniqueFunction<> call;
    void operator()(std::byte*) { call(); }
  };

  Handle<std::byte*, Release> owned_;
};

inline Image image_of(const TextureDescription& texture) {
  Image image{texture.is_surface, texture.layout, std::bit_cast<std::uint64_t>(texture.address), texture.pitch,
              texture.sampler};
  if (texture.layout.is_array()) {
    image.address = texture.array + (texture.first_z * texture.layout.plane_bytes());
    image.pitch = texture.layout.row_bytes();
  }
  if (!texture.is_surface) image.layout.format = texture.format;
  image.layout.size[2] = texture.count_z;
  return image;
}

class Texture {
 public:
  Texture(TextureTable& table, const TextureDescription& description)
      : owned_(table.add(image_of(description)), Remove{&table}) {}

  [[nodiscard]] std::uint64_t handle() const { return owned_.get(); }

 private:
  struct Remove {
    TextureTable* table;
    void operator()(std::uint64_t handle) const { table->remove(handle); }
  };

  Handle<std::uint64_t, Remove> owned_;
};

/// The same copy, by addresses.
inline command::Copy plain_copy(const command::ArrayCopy& copy) {
  const auto address = [](const command::ArrayCopy::Corner& corner, std::size_t row_pitch, std::size_t plane_pitch) {
    const auto [x, y, z] = corner.at;
    return std::bit_cast<std::byte*>(corner.array + x + (y * row_pitch) + (z * plane_pitch));
  };
  command::Copy box = copy.box;
  if (copy.from.array != 0) box.from = address(copy.from, box.rows.from_pitch, box.planes.from_pitch);
  if (copy.to.array != 0) box.to = address(copy.to, box.rows.to_pitch, box.planes.to_pitch);
  if (box.rows.count == 1) box.rows = std::exchange(box.planes, {});
  return box;
}

}  // namespace gpux::detail::host
