// What arrays, textures and surfaces own, and how they are made.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/texels.hpp>
#include <gpux/core/texture_rules.hpp>
#include <gpux/runtime/device_state.hpp>
#include <gpux/runtime/extent.hpp>
#include <gpux/runtime/layout.hpp>

namespace gpux::detail {

/// A number for each axis of an array as its user counts them, but from the last to the first.
using TexelAxes = std::array<std::size_t, 3>;

/// The layers of a layered 1-D array are its second axis to the user, and z to a backend. This goes either way.
inline TexelAxes as_stored(TexelAxes axes, Geometry geometry) {
  if (geometry == Geometry::lines) std::swap(axes[1], axes[2]);
  return axes;
}

struct ArrayOrigin : Origin {
  TexelLayout layout;
  ArrayHandle handle;
};

/// Some of an array's texels, without their types.
struct TexelBox {
  Extent array{};  ///< Its origin is an `ArrayOrigin`.
  TexelAxes first{};
  TexelAxes size{};
};

/// A box while one call uses it.
class TexelUse {
 public:
  explicit TexelUse(const TexelBox& box) : box_(box), use_(box.array) {}

  [[nodiscard]] Status check(const void* device) const {
    if (!box_.array.flaw && box_.array.origin.expired()) {
      return failure(Errc::expired, "the array is empty (default-constructed or moved from), or the view's is gone");
    }
    return use_.check(device);
  }

  [[nodiscard]] const ExtentUse& use() const { return use_; }
  [[nodiscard]] const TexelBox& box() const { return box_; }

  /// Only after `check` has passed.
  [[nodiscard]] const ArrayOrigin& array() const { return static_cast<const ArrayOrigin&>(use_.origin()); }

 private:
  const TexelBox& box_;
  ExtentUse use_;
};

/// A backend's object, which goes once the work that may use it has finished.
template <class Base, class B, class Object>
class Deferred : public Base {
 public:
  /// `bytes` is what it will free.
  Deferred(Base base, DeviceOwner<B> owner, Object object, std::size_t bytes = 0)
      : Base(std::move(base)), owner_(std::move(owner)), object_(std::move(object)), bytes_(bytes) {}

  Deferred(const Deferred&) = delete;
  Deferred& operator=(const Deferred&) = delete;

  ~Deferred() {
    owner_->reaper.release_after_work([dropped = std::move(object_)] {}, bytes_);
  }

 private:
  DeviceOwner<B> owner_;
  Object object_;
  std::size_t bytes_;
};

/// `known` is what the element's type tells.
inline Expected<TexelFormat> chosen_format(std::optional<TexelFormat> given, std::optional<TexelFormat> known,
                                           std::size_t element_size) {
  if (!given) given = known;
  if (!given) return failure(Errc::invalid_argument, "the element's type tells no format; set the option `format`");
  GPUX_TRY(check_texel_size(*given, element_size));
  return *given;
}

inline Expected<Geometry> geometry_of(TexelArrayKind kind, std::size_t rank) {
  if (kind == TexelArrayKind::plain) return static_cast<Geometry>(rank - 1);
  if (kind == TexelArrayKind::layered && rank > 1) return rank == 2 ? Geometry::lines : Geometry::planes;
  if (kind == TexelArrayKind::cubemap && rank == 3) return Geometry::cube;
  if (kind == TexelArrayKind::layered_cubemap && rank == 3) return Geometry::cubes;
  return failure(Errc::invalid_argument, "a layered array has 2 or 3 axes and a cubemap 3, of which the first counts",
                 " layers or faces; this has ", rank);
}

inline Expected<TexelLayout> layout_of(Geometry geometry, TexelFormat format, TexelAxes size) {
  size = as_stored(size, geometry);
  GPUX_TRY(check_size(geometry, size));
  const auto narrowed = [&](std::size_t axis) { return static_cast<std::uint32_t>(size[axis]); };
  return TexelLayout{geometry, format, {narrowed(0), narrowed(1), narrowed(2)}};
}

/// Missing axes get `rest`.
inline TexelAxes texel_axes(std::span<const std::size_t> extents, std::size_t rest) {
  TexelAxes axes{rest, rest, rest};
  std::ranges::reverse_copy(extents, axes.begin());
  return axes;
}

template <class B>
Expected<TexelBox> make_array(const DeviceOwner<B>& device, const TexelLayout& layout) {
  GPUX_TRY(device->tripwires.allocation.pass());
  const auto create = [&] { return device->backend.create_array(layout); };
  GPUX_TRY(auto made, device->answer("allocate_texels", device->with_room(create)));
  const ArrayOrigin origin{{device.get()}, layout, made.handle()};
  auto state =
      std::make_shared<Deferred<ArrayOrigin, B, raw::Array<B>>>(origin, device, std::move(made), layout.bytes());
  const auto [x, y, z] = layout.size;
  return TexelBox{{OriginLink::owning(std::move(state))}, {}, as_stored({x, y, z}, layout.geometry)};
}

inline std::uint32_t border_bits(double value, TexelFormat format, bool normalized_reads) {
  if (is_float(format.type) || normalized_reads) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  constexpr std::uint64_t infinity = std::uint64_t{0x7FF} << 52U;
  if (std::bit_cast<std::uint64_t>(value) << 1U > infinity << 1U) return 0;
  const auto count = static_cast<double>(std::uint64_t{1} << (8 * bytes_of(format.type)));
  const double least = is_signed(format.type) ? -count / 2 : 0;
  return static_cast<std::uint32_t>(static_cast<std::int64_t>(std::clamp(value, least, least + count - 1)));
}

inline Sampler sampler_of(const TextureOptions& options, TexelFormat format, Geometry geometry) {
  // A GPU samples a 1-D array as a row at y = 0, where a linear filter would take half of a border along y.
  const auto& [x, y, z] = options.address;
  Sampler sampler{options.filter,
                  {x, y.value_or(geometry == Geometry::line ? AddressMode::clamp : x), z.value_or(x)},
                  options.normalized_coordinates,
                  options.normalized_reads};
  std::ranges::transform(options.border, sampler.border.begin(),
                         [&](double value) { return border_bits(value, format, options.normalized_reads); });
  return sampler;
}

/// `texels` has been checked.
inline Expected<TextureDescription> describe_texture(const TexelUse& texels, const TextureOptions& options,
                                                     bool is_surface) {
  const TexelLayout& layout = texels.array().layout;
  const TexelAxes size = as_stored(texels.box().size, layout.geometry);
  if (size[0] != layout.size[0] || size[1] != layout.size[1]) {
    return failure(Errc::invalid_argument, "the view leaves out some of each layer; copy it to an array of its own");
  }
  const TexelFormat format = options.format.value_or(layout.format);
  const TextureDescription texture{
      .is_surface = is_surface,
      .layout = layout,
      .array = texels.array().handle,
      .format = format,
      .first_z = static_cast<std::uint32_t>(as_stored(texels.box().first, layout.geometry)[2]),
      .count_z = static_cast<std::uint32_t>(size[2]),
      .sampler = sampler_of(options, format, layout.geometry),
  };
  GPUX_TRY(check_texture(texture));
  return texture;
}

/// Of linear memory with one axis or two.
inline Expected<TextureDescription> describe_texture(std::byte* address, LayoutView memory, TexelFormat format,
                                                     const TextureOptions& options) {
  const bool has_rows = memory.extents.size() == 2;
  GPUX_TRY(const TexelLayout layout,
           layout_of(has_rows ? Geometry::pitched : Geometry::linear, format, texel_axes(memory.extents, 1)));
  if (layout.size[0] > 1 && memory.strides.back() != 1) {
    return failure(Errc::invalid_argument, "the texels of a row must lie side by side, not with ", to_string(memory));
  }
  const std::size_t pitch = layout.size[1] > 1 ? static_cast<std::size_t>(memory.strides[0]) * bytes_of(format)
                                               : round_up(layout.row_bytes(), pitch_alignment);
  const TextureDescription texture{.layout = layout,
                                   .address = address,
                                   .pitch = pitch,
                                   .format = format,
                                   .sampler = sampler_of(options, format, layout.geometry)};
  GPUX_TRY(check_texture(texture));
  return texture;
}

struct TextureOrigin : Origin {
  OriginLink texels;  ///< It owns an array, and views linear memory.
};

/// As a launch takes it.
struct TextureArgument {
  Extent extent{};
  std::uint64_t handle = 0;
};

template <class B>
Expected<TextureArgument> make_texture(const DeviceOwner<B>& device, std::string_view operation,
                                       const Expected<TextureDescription>& description, const OriginLink& texels) {
  if (!description) return in_context(description.error(), operation);
  GPUX_TRY(auto texture, device->answer(operation, device->backend.create_texture(*description)));
  const std::uint64_t handle = texture.handle();
  const bool is_array = description->layout.is_array();
  auto state = std::make_shared<Deferred<TextureOrigin, B, raw::Texture<B>>>(
      TextureOrigin{{device.get()}, is_array ? OriginLink::owning(texels.lock()) : texels}, device, std::move(texture));
  if (!is_array) state->viewed = &state->texels;
  return TextureArgument{{OriginLink::owning(std::move(state))}, handle};
}

}  // namespace gpux::detail
