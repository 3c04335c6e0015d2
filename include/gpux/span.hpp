// A view of memory that a device can reach.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include <gpux/core/message.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/extent.hpp>

namespace gpux {
namespace detail {

// A call looks for functions beside the bases of its arguments' types. This namespace has none, so no function of
// gpux's can take a call that is meant for a user's.
namespace bases {

/// What Span, Buffer and HostBuffer have in common. As with a pointer, only `T` says whether the elements are const.
template <class T, class B>
class View {
  static_assert(std::is_trivially_copyable_v<T>, "a device holds only trivially copyable types");

 public:
  using element_type = T;
  using value_type = std::remove_cv_t<T>;
  using backend_type = B;

  [[nodiscard]] std::size_t size() const noexcept { return state_.bytes / sizeof(T); }
  [[nodiscard]] std::size_t size_bytes() const noexcept { return state_.bytes; }
  [[nodiscard]] bool empty() const noexcept { return state_.bytes == 0; }

  /// The first element, as kernels see it: for a struct of addresses or a foreign library, not for the host to follow.
  [[nodiscard]] T* address() const noexcept { return reinterpret_cast<T*>(state_.address); }

  /// The same as a number, which is a `CUdeviceptr` on the GPU.
  [[nodiscard]] unsigned long long native_handle() const noexcept {
    return reinterpret_cast<std::uintptr_t>(state_.address);
  }

  // A slice that reaches past the end has no elements, and any use of it is `Errc::out_of_range`.
  [[nodiscard]] Span<T, B> first(std::size_t count) const { return subspan(0, count); }
  [[nodiscard]] Span<T, B> last(std::size_t count) const { return subspan(count < size() ? size() - count : 0, count); }
  [[nodiscard]] Span<T, B> subspan(std::size_t offset) const {
    return subspan(offset, offset < size() ? size() - offset : 0);
  }
  [[nodiscard]] Span<T, B> subspan(std::size_t offset, std::size_t count) const {
    return Access::make<Span<T, B>>(slice(offset, count));
  }

 protected:
  View() = default;
  explicit View(Extent extent) : state_(std::move(extent)) {}
  View(const View&) = default;
  View(View&& other) noexcept : state_(std::exchange(other.state_, {})) {}
  View& operator=(const View&) = default;
  View& operator=(View&& other) noexcept {
    state_ = std::exchange(other.state_, {});
    return *this;
  }
  ~View() = default;

 private:
  friend Access;

  [[nodiscard]] Extent slice(std::size_t offset, std::size_t count) const {
    const bool is_inside = offset <= size() && count <= size() - offset;
    if (is_inside) return {state_.origin, state_.address + (offset * sizeof(T)), count * sizeof(T), state_.flaw};
    if (state_.origin.expired()) return {.address = state_.address, .flaw = state_.flaw};  // The earlier mistake.
    return Extent::flawed(failure(Errc::out_of_range, "a slice of ", counted(count, "element"), " at offset ", offset,
                                  " does not fit in ", size()));
  }

  Extent state_;
};

}  // namespace bases

using bases::View;

/// A Span, Buffer or HostBuffer of any backend.
template <class Range>
concept AnyView = std::derived_from<Range, View<typename Range::element_type, typename Range::backend_type>>;

template <class T, class B>
const Extent& extent_of(const View<T, B>& view) {
  return Access::state(view);
}

template <class T, class B>
ExtentUse use_of(const View<T, B>& view) {
  return ExtentUse(extent_of(view));
}

}  // namespace detail

/// A Span, Buffer or HostBuffer of backend `B`.
template <class Range, class B = DefaultBackend>
concept DeviceRange =
    detail::AnyView<std::remove_cvref_t<Range>> && std::same_as<typename std::remove_cvref_t<Range>::backend_type, B>;

/// Owns nothing, and the host cannot index it. Once its buffer is gone, any use of it is `Errc::expired`.
template <class T, class B>
class Span : public detail::View<T, B> {
 public:
  Span() = default;

  /// All of a buffer or of another span. It may add const.
  template <class From>
    requires std::same_as<From, T> || std::same_as<const From, T>
  Span(const detail::View<From, B>& whole) : detail::View<T, B>(detail::extent_of(whole)) {}

 private:
  friend detail::Access;
  explicit Span(detail::Extent extent) : detail::View<T, B>(std::move(extent)) {}
};

template <class T, class B>
Span(const detail::View<T, B>&) -> Span<T, B>;

/// The same bytes as elements of `To`, const if they were. If they are not whole elements, or not aligned as `To`
/// needs, the result has no elements and any use of it is an error.
template <class To, class From, class B>
[[nodiscard]] auto reinterpret(const detail::View<From, B>& range) {
  detail::Extent extent = detail::extent_of(range);
  if (extent.bytes % sizeof(To) != 0) {
    extent = detail::Extent::flawed(detail::failure(Errc::size_mismatch, "reinterpret: ", extent.bytes,
                                                    " bytes are no whole number of ", sizeof(To), "-byte elements"));
  } else if (reinterpret_cast<std::uintptr_t>(extent.address) % alignof(To) != 0) {
    extent = detail::Extent::flawed(detail::failure(
        Errc::invalid_argument, "reinterpret: the span does not start at a multiple of ", alignof(To), " bytes"));
  }
  return detail::Access::make<Span<std::conditional_t<std::is_const_v<From>, const To, To>, B>>(std::move(extent));
}

}  // namespace gpux
