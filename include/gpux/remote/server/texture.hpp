// A client's arrays and textures.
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

}  // namespace gpux::detail::remote::server
