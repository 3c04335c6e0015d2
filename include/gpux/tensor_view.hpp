// Views of memory as an array with extents and strides.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/extent.hpp>
#include <gpux/runtime/layout.hpp>
#include <gpux/span.hpp>

namespace gpux {

/// A count for each axis, or an index on it, from integers of any type. The last axis is that of a row.
template <std::size_t Rank>
struct Extents : std::array<std::size_t, Rank> {
  constexpr Extents() : std::array<std::size_t, Rank>{} {}

  template <std::integral... Counts>
    requires(sizeof...(Counts) == Rank)
  constexpr Extents(Counts... counts) : std::array<std::size_t, Rank>{static_cast<std::size_t>(counts)...} {}
};

template <std::integral... Counts>
Extents(Counts...) -> Extents<sizeof...(Counts)>;

/// For each axis, the elements from one index to the next. It may be zero or negative.
template <std::size_t Rank>
struct Strides : std::array<std::ptrdiff_t, Rank> {
  constexpr Strides() : std::array<std::ptrdiff_t, Rank>{} {}

  template <std::integral... Steps>
    requires(sizeof...(Steps) == Rank)
  constexpr Strides(Steps... steps) : std::array<std::ptrdiff_t, Rank>{static_cast<std::ptrdiff_t>(steps)...} {}
};

template <std::integral... Steps>
Strides(Steps...) -> Strides<sizeof...(Steps)>;

namespace detail {

namespace bases {

/// Stands in for a backend where the memory is the host's alone.
struct Ordinary;

}  // namespace bases

using bases::Ordinary;

template <std::size_t Rank>
struct Arrangement {
  Extent first{};  ///< The element with indices of zero; no bytes.
  Extents<Rank> extents{};
  Strides<Rank> strides{};

  [[nodiscard]] LayoutView layout() const { return {extents, strides}; }
};

/// A view of `first`'s memory that could not be made. An earlier mistake is the one to tell.
template <std::size_t Rank, class B>
Arrangement<Rank> flawed_arrangement(const Extent& first, Error error) {
  const bool was_unusable = first.flaw || (!std::same_as<B, Ordinary> && first.origin.expired());
  return {was_unusable ? first : Extent::flawed(std::move(error))};
}

namespace bases {

/// What a Tensor and its views have in common. A view that cannot be made has no elements, and gives its error when it
/// is used.
template <class T, std::size_t Rank, class B>
class Strided {
  static_assert(std::is_trivially_copyable_v<T>, "a device holds only trivially copyable types");

 public:
  using element_type = T;
  using value_type = std::remove_cv_t<T>;
  using backend_type = B;
  static constexpr std::size_t rank = Rank;

  [[nodiscard]] Extents<Rank> extents() const noexcept { return state_.extents; }
  [[nodiscard]] Strides<Rank> strides() const noexcept { return state_.strides; }
  [[nodiscard]] std::size_t extent(std::size_t axis) const noexcept { return has(axis) ? state_.extents[axis] : 0; }
  [[nodiscard]] std::ptrdiff_t stride(std::size_t axis) const noexcept { return has(axis) ? state_.strides[axis] : 0; }
  [[nodiscard]] std::size_t size() const noexcept { return address() == nullptr ? 0 : state_.layout().size(); }
  [[nodiscard]] std::size_t size_bytes() const noexcept { return size() * sizeof(T); }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }

  /// Row-major and without gaps.
  [[nodiscard]] bool is_contiguous() const noexcept { return state_.layout().is_contiguous(); }

  /// The element with indices of zero, as kernels see it.
  [[nodiscard]] T* address() const noexcept { return reinterpret_cast<T*>(state_.first.address); }

  /// The same as a number, which is a `CUdeviceptr` on the GPU.
  [[nodiscard]] unsigned long long native_handle() const noexcept {
    return reinterpret_cast<std::uintptr_t>(address());
  }

  /// `count` indices of one axis: `first`, `first + step` and so on.
  [[nodiscard]] TensorView<T, Rank, B> slice(std::size_t axis, std::size_t first, std::size_t count,
                                             std::ptrdiff_t step = 1) const {
    if (!has(axis)) return no_axis<Rank>(axis);
    if (!indices_fit(first, count, step, extent(axis))) {
      return flawed<Rank>(failure(Errc::out_of_range, "a slice of ", counted(count, "element"), " from index ", first,
                                  " in steps of ", step, " does not fit axis ", axis, " of extents ",
                                  listed(state_.layout().extents)));
    }
    Arrangement<Rank> part = state_;
    part.extents[axis] = count;
    if (count > 1) part.strides[axis] *= step;
    if (count > 0 && !empty()) part.first.address += static_cast<std::ptrdiff_t>(first * sizeof(T)) * stride(axis);
    return make(std::move(part));
  }

  /// The box of `counts` whose corner is at `first`.
  [[nodiscard]] TensorView<T, Rank, B> window(const Extents<Rank>& first, const Extents<Rank>& counts) const {
    TensorView<T, Rank, B> part = *this;
    for (std::size_t axis = 0; has(axis); ++axis) part = part.slice(axis, first[axis], counts[axis]);
    return part;
  }

  /// One index of an axis, without that axis.
  [[nodiscard]] auto select(std::size_t axis, std::size_t index) const
    requires(Rank > 0)
  {
    const TensorView<T, Rank, B> thin = slice(axis, index, 1);
    Arrangement<Rank - 1> part{Access::state(thin).first};
    for (std::size_t kept = 0; kept + 1 < Rank; ++kept) {
      part.extents[kept] = thin.extent(kept < axis ? kept : kept + 1);
      part.strides[kept] = thin.stride(kept < axis ? kept : kept + 1);
    }
    return make(std::move(part));
  }

  [[nodiscard]] auto operator[](std::size_t index) const
    requires(Rank > 0)
  {
    return select(0, index);
  }

  [[nodiscard]] TensorView<T, Rank, B> reverse(std::size_t axis) const {
    return slice(axis, extent(axis) == 0 ? 0 : extent(axis) - 1, extent(axis), -1);
  }

  /// With two axes exchanged.
  [[nodiscard]] TensorView<T, Rank, B> transpose(std::size_t a = 0, std::size_t b = 1) const {
    if (!has(a) || !has(b)) return no_axis<Rank>(has(a) ? b : a);
    Arrangement<Rank> turned = state_;
    std::swap(turned.extents[a], turned.extents[b]);
    std::swap(turned.strides[a], turned.strides[b]);
    return make(std::move(turned));
  }

  /// The same elements, which must be contiguous, under other extents.
  template <std::size_t NewRank>
  [[nodiscard]] TensorView<T, NewRank, B> reshape(const Extents<NewRank>& extents) const {
    if (!is_contiguous()) return flawed<NewRank>(not_contiguous("reshape"));
    Arrangement<NewRank> shaped{state_.first, extents};
    const Expected<std::size_t> count = lay_out(extents, shaped.strides, sizeof(T));
    if (!count) return flawed<NewRank>(count.error());
    if (*count == size()) return make(std::move(shaped));
    return flawed<NewRank>(failure(Errc::size_mismatch, "the extents ", listed(shaped.layout().extents), " make ",
                                   counted(*count, "element"), ", and there are ", size()));
  }

  /// The same elements, which must be contiguous.
  [[nodiscard]] auto span() const
    requires(!std::same_as<B, Ordinary>)
  {
    Extent all = is_contiguous() ? state_.first : Extent::flawed(not_contiguous("span"));
    if (!all.flaw) all.bytes = size_bytes();
    return Access::make<Span<T, B>>(std::move(all));
  }

  /// An index past the end is `Errc::out_of_range`, raised as by `Expected::value`.
  template <std::integral... Indices>
    requires(std::same_as<B, Ordinary> && sizeof...(Indices) == Rank)
  [[nodiscard]] T& operator()(Indices... indices) const {
    const Extents<Rank> place(indices...);
    T* element = address();
    for (std::size_t axis = 0; has(axis) && element != nullptr; ++axis) {
      element =
          place[axis] < extent(axis) ? element + (static_cast<std::ptrdiff_t>(place[axis]) * stride(axis)) : nullptr;
    }
    if (element != nullptr) [[likely]]
      return *element;
    if (state_.first.flaw) raise(*state_.first.flaw);
    raise(failure(Errc::out_of_range, "the index ", listed<std::size_t>(place), " is outside the extents ",
                  listed(state_.layout().extents)));
  }

 protected:
  Strided() = default;
  explicit Strided(Arrangement<Rank> arrangement) : state_(std::move(arrangement)) {}
  Strided(const Strided&) = default;
  Strided(Strided&& other) noexcept : state_(std::exchange(other.state_, {})) {}
  Strided& operator=(const Strided&) = default;
  Strided& operator=(Strided&& other) noexcept {
    state_ = std::exchange(other.state_, {});
    return *this;
  }
  ~Strided() = default;

 private:
  friend Access;

  [[nodiscard]] bool has(std::size_t axis) const { return axis < state_.extents.size(); }

  template <std::size_t NewRank>
  static TensorView<T, NewRank, B> make(Arrangement<NewRank> arrangement) {
    return Access::make<TensorView<T, NewRank, B>>(std::move(arrangement));
  }

  template <std::size_t NewRank>
  [[nodiscard]] TensorView<T, NewRank, B> flawed(Error error) const {
    return make(flawed_arrangement<NewRank, B>(state_.first, std::move(error)));
  }

  template <std::size_t NewRank>
  [[nodiscard]] TensorView<T, NewRank, B> no_axis(std::size_t axis) const {
    return flawed<NewRank>(failure(Errc::out_of_range, "a tensor of rank ", Rank, " has no axis ", axis));
  }

  [[nodiscard]] Error not_contiguous(const char* operation) const {
    return failure(Errc::invalid_argument, operation, ": the elements are not contiguous, with ",
                   to_string(state_.layout()), "; copy them first");
  }

  Arrangement<Rank> state_;
};

}  // namespace bases

using bases::Strided;

/// A Tensor, a TensorView or an ArrayView.
template <class X, class Plain = std::remove_cvref_t<X>>
concept AnyTensor =
    std::derived_from<Plain, Strided<typename Plain::element_type, Plain::rank, typename Plain::backend_type>>;

template <class T, std::size_t Rank, class B>
const Extent& extent_of(const Strided<T, Rank, B>& tensor) {
  return Access::state(tensor).first;
}

template <class T, std::size_t Rank, class B>
ExtentUse use_of(const Strided<T, Rank, B>& tensor) {
  return ExtentUse(extent_of(tensor));
}

}  // namespace detail

/// Owns nothing. Once its memory's owner is gone, any use of it is `Errc::expired`.
template <class T, std::size_t Rank, class B>
class TensorView : public detail::Strided<T, Rank, B> {
 public:
  TensorView() = default;

  /// All of a tensor or of another view. It may add const.
  template <class From>
    requires std::same_as<From, T> || std::same_as<const From, T>
  TensorView(const detail::Strided<From, Rank, B>& whole) : detail::Strided<T, Rank, B>(detail::Access::state(whole)) {}

 private:
  friend detail::Access;
  explicit TensorView(detail::Arrangement<Rank> arrangement) : detail::Strided<T, Rank, B>(std::move(arrangement)) {}
};

template <class T, std::size_t Rank, class B>
TensorView(const detail::Strided<T, Rank, B>&) -> TensorView<T, Rank, B>;

/// A view of ordinary memory, which the host can index. As with a `std::span`, the memory must outlive it.
template <class T, std::size_t Rank>
using ArrayView = TensorView<T, Rank, detail::Ordinary>;

}  // namespace gpux
