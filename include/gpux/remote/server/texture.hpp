// A client's arrays and textures, and the copies that have a side in an array.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/texels.hpp>
#include <gpux/core/texture_rules.hpp>
#include <gpux/remote/server/device.hpp>
#include <gpux/remote/server/objects.hpp>
#include <gpux/remote/server/transfers.hpp>
#include <gpux/remote/wire/texture_messages.hpp>

namespace gpux::detail::remote::server {

template <class B>
class Array {
  struct Held {
    Allowance::Share share;
    raw::Array<B> array;
  };

 public:
  static constexpr std::string_view noun = "array";

  static Expected<std::shared_ptr<Array>> create(Device<B>& device, const TexelLayout& layout) {
    GPUX_TRY(check_layout(layout));
    if (!layout.is_array()) return failure(Errc::invalid_argument, "the geometry is not that of an array");
    return device.with_room([&]() -> Expected<std::shared_ptr<Array>> {
      GPUX_TRY(auto share, device.common.allowances.memory.take(std::max(layout.bytes(), least_memory_charge)));
      GPUX_TRY(auto array, device.state->backend.create_array(layout));
      return std::make_shared<Array>(device, layout, std::make_unique<Held>(Held{std::move(share), std::move(array)}));
    });
  }

  Array(Device<B>& device, const TexelLayout& layout, std::unique_ptr<Held> held)
      : device_(device), layout_(layout), held_(std::move(held)) {}
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;

  ~Array() {
    ++device_.ledger.epoch;
    device_.state->reaper.release_after_work([dropped = std::move(held_)] {}, layout_.bytes());
  }

  [[nodiscard]] Device<B>& device() const { return device_; }
  [[nodiscard]] const TexelLayout& layout() const { return layout_; }
  [[nodiscard]] ArrayHandle handle() const { return held_->array.handle(); }

 private:
  Device<B>& device_;
  TexelLayout layout_;
  std::unique_ptr<Held> held_;
};

/// It does not keep what it reads: to a kernel it is then like an address that is stale.
template <class B>
class Texture {
 public:
  static constexpr std::string_view noun = "texture";

  static Expected<std::shared_ptr<Texture>> create(Device<B>& device, const Objects& objects,
                                                   const message::CreateTexture& request) {
    TextureDescription description = request.description;
    const TexelLayout& layout = description.layout;
    description.address = layout.is_array() ? nullptr : pointer_to(request.address);
    GPUX_TRY(check_texture(description));
    if (layout.is_array()) {
      GPUX_TRY(const auto array, objects.find<Array<B>>(description.array, device));
      const TexelLayout& own = array->layout();
      if (layout.geometry != own.geometry || layout.format != own.format || layout.size != own.size) {
        return failure(Errc::invalid_argument, "the array has another layout");
      }
      description.array = array->handle();
    } else {
      GPUX_TRY(check_place(device.ledger, {layout.row_bytes(), layout.size[1]}, {request.address, description.pitch}));
      description.array = 0;
    }
    GPUX_TRY(auto share, device.common.allowances.code.take(charge));
    GPUX_TRY(auto texture, device.state->backend.create_texture(description));
    return std::make_shared<Texture>(device, std::move(share), std::move(texture));
  }

  Texture(Device<B>& device, Allowance::Share share, raw::Texture<B> texture)
      : device_(device), share_(std::move(share)), texture_(std::move(texture)) {}
  Texture(const Texture&) = delete;
  Texture& operator=(const Texture&) = delete;

  ~Texture() {
    device_.state->reaper.release_after_work([dropped = std::move(texture_), held = std::move(share_)] {});
  }

  [[nodiscard]] std::uint64_t handle() const { return texture_.handle(); }

 private:
  /// It bounds those that were released, and wait for work, too.
  static constexpr std::size_t charge = 1024;

  Device<B>& device_;
  Allowance::Share share_;
  raw::Texture<B> texture_;
};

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
