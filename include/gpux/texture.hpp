// Textures, through which a kernel samples texels, and surfaces, through which it loads and stores an array's.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/texture_options.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/arguments.hpp>
#include <gpux/runtime/texture_state.hpp>
#include <gpux/tensor.hpp>
#include <gpux/texel_array.hpp>
#include <gpux/typed/tensor_transfer.hpp>

namespace gpux {
namespace detail {

namespace bases {

/// What a Texture and a Surface have in common.
template <class B>
class TextureObject {
 public:
  using backend_type = B;

  TextureObject(const TextureObject&) = delete;
  TextureObject& operator=(const TextureObject&) = delete;

  /// The `cudaTextureObject_t` or `cudaSurfaceObject_t` that a kernel takes, for a struct of arguments; 0 if empty.
  [[nodiscard]] unsigned long long native_handle() const noexcept { return state_.handle; }

 protected:
  TextureObject() = default;
  explicit TextureObject(TextureArgument argument) : state_(std::move(argument)) {}
  TextureObject(TextureObject&& other) noexcept : state_(std::exchange(other.state_, {})) {}
  TextureObject& operator=(TextureObject&& other) noexcept {
    state_ = std::exchange(other.state_, {});
    return *this;
  }
  ~TextureObject() = default;

 private:
  friend Access;

  TextureArgument state_;
};

}  // namespace bases

using bases::TextureObject;

template <class X>
concept AnyTexture = std::derived_from<X, TextureObject<typename X::backend_type>>;

template <class B>
Expected<TextureArgument> make_array_texture(const DeviceOwner<B>& device, const TexelUse& texels,
                                             const TextureOptions& options, bool is_surface) {
  const std::string_view operation = is_surface ? "create_surface" : "create_texture";
  GPUX_TRY(admit_on(device, operation));
  if (const Status usable = texels.check(device.get()); !usable) return in_context(usable.error(), operation);
  return make_texture(device, operation, describe_texture(texels, options, is_surface), texels.box().array.origin);
}

}  // namespace detail

/// A kernel's argument. It keeps its array alive. It views linear memory as a span does, and once that is gone a launch
/// with it is `Errc::expired`.
template <class B>
class Texture : public detail::TextureObject<B> {
 public:
  Texture() = default;

 private:
  friend detail::Access;
  explicit Texture(detail::TextureArgument argument) : detail::TextureObject<B>(std::move(argument)) {}
};

/// A kernel's argument. It keeps its array alive.
template <class B>
class Surface : public detail::TextureObject<B> {
 public:
  Surface() = default;

 private:
  friend detail::Access;
  explicit Surface(detail::TextureArgument argument) : detail::TextureObject<B>(std::move(argument)) {}
};

/// Of a whole array, or of whole layers of a layered one.
template <class T, std::size_t Rank, class B>
[[nodiscard]] Expected<Texture<B>> create_texture(const Device<B>& device, const detail::Texels<T, Rank, B>& texels,
                                                  const TextureOptions& options = {}) {
  GPUX_TRY(auto made,
           detail::make_array_texture(detail::Access::state(device), detail::use_of(texels), options, false));
  return detail::Access::make<Texture<B>>(std::move(made));
}

/// Of linear memory that starts at a multiple of 512 bytes, as a whole buffer does. With one axis it is for
/// `tex1Dfetch`; with two for `tex2D`, and its rows must be a multiple of 32 bytes apart.
template <class T, std::size_t Rank, class B>
[[nodiscard]] Expected<Texture<B>> create_texture(const Device<B>& device, const detail::Strided<T, Rank, B>& memory,
                                                  const TextureOptions& options = {}) {
  static_assert(Rank == 1 || Rank == 2, "a texture of linear memory has 1 or 2 axes; copy the tensor to an array");
  constexpr std::string_view operation = "create_texture";
  const auto& state = detail::Access::state(device);
  GPUX_TRY(detail::admit_on(state, operation));
  GPUX_TRY(const auto checked, detail::checked_endpoint(memory, state.get(), operation));
  if (checked.first.kind() != detail::MemoryKind::device && !state->info.supports(Feature::mapped_memory)) {
    return detail::failure(Errc::unsupported, operation, ": this device's kernels reach only its own memory");
  }
  const auto format = detail::chosen_format(options.format, detail::format_of<std::remove_const_t<T>>(), sizeof(T));
  if (!format) return detail::in_context(format.error(), operation);
  const detail::Extent& first = detail::extent_of(memory);
  GPUX_TRY(auto made, detail::make_texture(state, operation,
                                           detail::describe_texture(first.address, checked.layout, *format, options),
                                           first.origin));
  return detail::Access::make<Texture<B>>(std::move(made));
}

template <class T, class B>
[[nodiscard]] Expected<Texture<B>> create_texture(const Device<B>& device, const detail::View<T, B>& memory,
                                                  const TextureOptions& options = {}) {
  return create_texture(device, detail::as_row(memory), options);
}

/// Of a whole array.
template <class T, std::size_t Rank, class B>
[[nodiscard]] Expected<Surface<B>> create_surface(const Device<B>& device, const detail::Texels<T, Rank, B>& texels) {
  GPUX_TRY(auto made, detail::make_array_texture(detail::Access::state(device), detail::use_of(texels), {}, true));
  return detail::Access::make<Surface<B>>(std::move(made));
}

}  // namespace gpux
