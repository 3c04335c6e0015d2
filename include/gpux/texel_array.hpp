// Memory in the layout that a GPU's texture units read fastest, and views of it.
#pragma once

#include <concepts>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/core/texture_options.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/texel_transfer.hpp>
#include <gpux/runtime/texture_state.hpp>
#include <gpux/tensor.hpp>

namespace gpux {

namespace detail {

namespace bases {

/// What a TexelArray and its views have in common. As in a tensor, the last axis is that of a row: x to a kernel. A
/// view that cannot be made has no texels, and gives its error when it is used.
template <class T, std::size_t Rank, class B>
class Texels {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>, "a texel is trivially copyable, and not const");
  static_assert(Rank >= 1 && Rank <= 3, "an array of texels has 1, 2 or 3 axes");

 public:
  using value_type = T;
  using backend_type = B;
  static constexpr std::size_t rank = Rank;

  [[nodiscard]] std::size_t extent(std::size_t axis) const noexcept {
    return axis < Rank ? state_.size[Rank - 1 - axis] : 0;
  }
  [[nodiscard]] Extents<Rank> extents() const noexcept {
    Extents<Rank> all;
    for (std::size_t axis = 0; axis < Rank; ++axis) all[axis] = extent(axis);
    return all;
  }
  [[nodiscard]] std::size_t size() const noexcept { return state_.size[0] * state_.size[1] * state_.size[2]; }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  /// `count` indices of one axis.
  [[nodiscard]] TexelView<T, Rank, B> slice(std::size_t axis, std::size_t first, std::size_t count) const {
    TexelBox part = state_;
    if (axis < Rank && indices_fit(first, count, 1, extent(axis))) {
      part.first[Rank - 1 - axis] += first;
      part.size[Rank - 1 - axis] = count;
    } else if (!state_.array.origin.expired()) {  // Or else the earlier mistake is the one to tell.
      const Extents<Rank> all = extents();
      part = {Extent::flawed(failure(Errc::out_of_range, "a slice of ", counted(count, "texel"), " from index ", first,
                                     " does not fit axis ", axis, " of extents ", listed<std::size_t>(all)))};
    }
    return Access::make<TexelView<T, Rank, B>>(std::move(part));
  }

  /// The box of `counts` whose corner is at `first`.
  [[nodiscard]] TexelView<T, Rank, B> window(const Extents<Rank>& first, const Extents<Rank>& counts) const {
    TexelView<T, Rank, B> part = *this;
    for (std::size_t axis = 0; axis < Rank; ++axis) part = part.slice(axis, first[axis], counts[axis]);
    return part;
  }

  /// One layer, face, plane or row.
  [[nodiscard]] auto operator[](std::size_t index) const
    requires(Rank > 1)
  {
    return Access::make<TexelView<T, Rank - 1, B>>(Access::state(slice(0, index, 1)));
  }

  /// The whole array's `CUarray` on the GPU, as a number; 0 once it is gone.
  [[nodiscard]] unsigned long long native_handle() const noexcept {
    const auto array = state_.array.origin.lock();
    return array ? static_cast<const ArrayOrigin&>(*array).handle : 0;
  }

 protected:
  Texels() = default;
  explicit Texels(TexelBox box) : state_(std::move(box)) {}
  Texels(const Texels&) = default;
  Texels(Texels&& other) noexcept : state_(std::exchange(other.state_, {})) {}
  Texels& operator=(const Texels&) = default;
  Texels& operator=(Texels&& other) noexcept {
    state_ = std::exchange(other.state_, {});
    return *this;
  }
  ~Texels() = default;

 private:
  friend Access;

  TexelBox state_;
};

}  // namespace bases

using bases::Texels;

/// A TexelArray or a TexelView.
template <class X, class Plain = std::remove_cvref_t<X>>
concept AnyTexels =
    std::derived_from<Plain, Texels<typename Plain::value_type, Plain::rank, typename Plain::backend_type>>;

template <class T, std::size_t Rank, class B>
TexelUse use_of(const Texels<T, Rank, B>& texels) {
  return TexelUse(Access::state(texels));
}

}  // namespace detail

/// Owns nothing. Once its array is gone, any use of it is `Errc::expired`.
template <class T, std::size_t Rank, class B>
class TexelView : public detail::Texels<T, Rank, B> {
 public:
  TexelView() = default;

  /// All of an array or of another view.
  TexelView(const detail::Texels<T, Rank, B>& whole) : detail::Texels<T, Rank, B>(detail::Access::state(whole)) {}

 private:
  friend detail::Access;
  explicit TexelView(detail::TexelBox box) : detail::Texels<T, Rank, B>(std::move(box)) {}
};

template <class T, std::size_t Rank, class B>
TexelView(const detail::Texels<T, Rank, B>&) -> TexelView<T, Rank, B>;

/// Owns texels that have no address: a stream copies them, and a kernel reaches them through a texture or a surface.
template <class T, std::size_t Rank, class B>
class TexelArray : public detail::Texels<T, Rank, B> {
 public:
  TexelArray() = default;
  TexelArray(TexelArray&&) noexcept = default;
  TexelArray& operator=(TexelArray&&) noexcept = default;

 private:
  friend detail::Access;
  explicit TexelArray(detail::TexelBox box) : detail::Texels<T, Rank, B>(std::move(box)) {}
};

/// With no particular values, and ready on any stream. The extents are a tensor's: `Extents{height, width}`.
template <class T, std::size_t Rank, class B>
[[nodiscard]] Expected<TexelArray<T, Rank, B>> allocate_texels(const Device<B>& device, const Extents<Rank>& extents,
                                                               TexelArrayOptions options = {}) {
  constexpr std::string_view operation = "allocate_texels";
  const auto& state = detail::Access::state(device);
  GPUX_TRY(detail::admit_on(state, operation));
  const auto layout = [&]() -> Expected<detail::TexelLayout> {
    GPUX_TRY(const TexelFormat format, detail::chosen_format(options.format, detail::format_of<T>(), sizeof(T)));
    GPUX_TRY(const detail::Geometry geometry, detail::geometry_of(options.kind, Rank));
    return detail::layout_of(geometry, format, detail::texel_axes(extents, 1));
  }();
  if (!layout) return detail::in_context(layout.error(), operation);
  GPUX_TRY(detail::TexelBox box, detail::make_array(state, *layout));
  return detail::Access::make<TexelArray<T, Rank, B>>(std::move(box));
}

}  // namespace gpux
