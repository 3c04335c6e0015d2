// The owners of memory, and the functions that make them.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <ranges>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include <gpux/core/backend.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/memory_options.hpp>
#include <gpux/core/message.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/allocation.hpp>
#include <gpux/runtime/loan.hpp>
#include <gpux/span.hpp>

namespace gpux {
namespace detail {

namespace bases {

/// A view of all of an allocation, and its only owner.
template <class T, class B>
class Owner : public View<T, B> {
  static_assert(alignof(T) <= allocation_alignment, "memory is aligned to 512 bytes, and no more");

 public:
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;

 protected:
  Owner() = default;

  /// Of an `Allocation` or a `Loan`.
  template <class Memory>
  explicit Owner(std::shared_ptr<Memory>&& memory) : Owner(memory->range(), std::move(memory)) {}
  Owner(Owner&&) noexcept = default;
  Owner& operator=(Owner&&) noexcept = default;
  ~Owner() = default;

  [[nodiscard]] std::ptrdiff_t copy_offset() const noexcept {
    const Origin* const origin = extent_of(*this).origin.owned();
    return origin != nullptr ? origin->copy_offset : 0;
  }

 private:
  template <class Memory>
  Owner(std::span<std::byte> range, std::shared_ptr<Memory>&& memory)
      : View<T, B>({OriginLink::owning(std::move(memory)), range.data(), range.size()}) {}
};

}  // namespace bases

using bases::Owner;

template <class B>
Expected<Allocator<B>> allocator_of(const Device<B>& device, MemoryKind kind = MemoryKind::device) {
  const DeviceOwner<B>& owner = Access::state(device);
  if (!owner) return empty_object("allocate", "device");
  return Allocator<B>(*owner, kind);
}

template <class B>
Expected<Allocator<B>> allocator_of(const Stream<B>& stream) {
  const auto& state = Access::state(stream);
  if (!state) return empty_object("allocate", "stream");
  return Allocator<B>(*state->device, MemoryKind::device, state.get());
}

/// Flattened, because a warm allocation takes no longer than a dozen calls would.
template <class Result, class... Where>
[[gnu::flatten]] Expected<Result> allocate_as(std::size_t count, AllocateOptions options, const Where&... where) {
  GPUX_TRY(const auto allocator, allocator_of(where...));
  GPUX_TRY(auto allocation, allocator.allocate({count, sizeof(typename Result::element_type)}, options.placement));
  return Access::make<Result>(std::move(allocation));
}

}  // namespace detail

/// Owns device memory. It may be dropped at any time: the memory stays until the work that was queued has finished.
template <class T, class B>
class Buffer : public detail::Owner<T, B> {
 public:
  Buffer() = default;

 private:
  friend detail::Access;
  template <class Memory>
  explicit Buffer(std::shared_ptr<Memory>&& memory) : detail::Owner<T, B>(std::move(memory)) {}
};

/// Owns pinned, registered or managed memory, which both the host and the device reach. It is a contiguous range.
template <class T, class B>
class HostBuffer : public detail::Owner<T, B> {
 public:
  HostBuffer() = default;

  [[nodiscard]] T* data() const noexcept {
    return reinterpret_cast<T*>(detail::extent_of(*this).address + this->copy_offset());
  }
  [[nodiscard]] T* begin() const noexcept { return data(); }
  [[nodiscard]] T* end() const noexcept { return data() + this->size(); }

  /// An index past the end is `Errc::out_of_range`, raised as by `Expected::value`.
  [[nodiscard]] T& operator[](std::size_t index) const {
    if (index >= this->size()) [[unlikely]] {
      detail::raise(detail::failure(Errc::out_of_range, "index ", index, " is past the end of a HostBuffer of ",
                                    detail::counted(this->size(), "element")));
    }
    return data()[index];
  }

 private:
  friend detail::Access;
  template <class Memory>
  explicit HostBuffer(std::shared_ptr<Memory>&& memory) : detail::Owner<T, B>(std::move(memory)) {}
};

/// `count` elements with no particular values, aligned to 512 bytes and ready on any stream.
template <class T, class B>
[[nodiscard]] Expected<Buffer<T, B>> allocate(const Device<B>& device, std::size_t count,
                                              AllocateOptions options = {}) {
  return detail::allocate_as<Buffer<T, B>>(count, options, device);
}

/// As above, but ready in the stream's order: another stream must wait for this one before it uses the buffer.
template <class T, class B>
[[nodiscard]] Expected<Buffer<T, B>> allocate(const Stream<B>& stream, std::size_t count,
                                              AllocateOptions options = {}) {
  return detail::allocate_as<Buffer<T, B>>(count, options, stream);
}

/// Several arrays, side by side in one allocation on a device or a stream. Each is a buffer like any other.
///
///     auto [x, index] = allocate_together<float, int>(stream, n, m).value();
template <class... T, template <class> class Where, class B, std::integral... Counts>
  requires(sizeof...(T) == sizeof...(Counts))
[[nodiscard]] Expected<std::tuple<Buffer<T, B>...>> allocate_together(const Where<B>& where, AllocateOptions options,
                                                                      Counts... counts) {
  GPUX_TRY(const auto allocator, detail::allocator_of(where));
  const std::array<detail::Elements, sizeof...(T)> arrays{{{static_cast<std::size_t>(counts), sizeof(T)}...}};
  GPUX_TRY(auto allocations, allocator.allocate(arrays, options.placement));
  auto next = allocations.begin();  // Braces evaluate from left to right.
  return std::tuple<Buffer<T, B>...>{detail::Access::make<Buffer<T, B>>(std::move(*next++))...};
}

template <class... T, template <class> class Where, class B, std::integral... Counts>
  requires(sizeof...(T) == sizeof...(Counts))
[[nodiscard]] Expected<std::tuple<Buffer<T, B>...>> allocate_together(const Where<B>& where, Counts... counts) {
  return allocate_together<T...>(where, AllocateOptions{}, counts...);
}

/// `count` elements of pinned memory, with no particular values. Kernels reach it with `Feature::mapped_memory`.
template <class T, class B>
[[nodiscard]] Expected<HostBuffer<T, B>> allocate_pinned(const Device<B>& device, std::size_t count,
                                                         AllocateOptions options = {}) {
  return detail::allocate_as<HostBuffer<T, B>>(count, options, device, detail::MemoryKind::pinned);
}

/// `count` elements of managed memory, with no particular values. It moves to whichever side uses it.
template <class T, class B>
[[nodiscard]] Expected<HostBuffer<T, B>> allocate_managed(const Device<B>& device, std::size_t count) {
  return detail::allocate_as<HostBuffer<T, B>>(count, {}, device, detail::MemoryKind::managed);
}

/// Pins `range`, which may be const and must outlive the result. Outside a callback, dropping the result waits for
/// the device's work, so that `range` may then go.
template <class B, std::ranges::contiguous_range Range,
          class T = std::remove_reference_t<std::ranges::range_reference_t<Range>>>
  requires std::ranges::sized_range<Range> && std::ranges::borrowed_range<Range>
[[nodiscard]] Expected<HostBuffer<T, B>> register_memory(const Device<B>& device, Range&& range) {
  const auto& owner = detail::Access::state(device);
  const std::span elements(const_cast<std::remove_cv_t<T>*>(std::ranges::data(range)), std::ranges::size(range));
  GPUX_TRY(auto loan, detail::register_bytes(owner, std::as_writable_bytes(elements), !std::is_const_v<T>));
  return detail::Access::make<HostBuffer<T, B>>(std::move(loan));
}

}  // namespace gpux
