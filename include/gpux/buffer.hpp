// The owners of memory, and the functions that make them.
#pragma once

#include <cstddef>
#include <memory>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>

#include <gpux/core/backend.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/allocation.hpp>
#include <gpux/runtime/hooks.hpp>
#include <gpux/span.hpp>

namespace gpux {
namespace detail {

/// A view of all of an allocation, and its only owner.
template <class T, class B>
class Owner : public View<T, B> {
  static_assert(alignof(T) <= allocation_alignment, "memory is aligned to 256 bytes, and no more");

 public:
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;

  friend ExtentUse use_of(const Owner& owner) { return ExtentUse(extent_of(owner), owner.origin_.get()); }

 protected:
  Owner() = default;
  explicit Owner(const std::shared_ptr<Allocation<B>>& allocation)
      : View<T, B>({allocation, allocation->range().data(), allocation->range().size()}), origin_(allocation) {}
  Owner(Owner&&) noexcept = default;
  Owner& operator=(Owner&& other) noexcept {
    auto origin = std::move(other.origin_);  // Which survives `other` being this.
    View<T, B>::operator=(std::move(other));
    origin_ = std::move(origin);
    return *this;
  }
  ~Owner() = default;

  [[nodiscard]] std::ptrdiff_t copy_offset() const noexcept { return origin_ ? origin_->copy_offset : 0; }

 private:
  std::shared_ptr<const Origin> origin_;
};

template <class Result, class B>
Expected<Result> allocate_as(const DeviceOwner<B>& device, MemoryKind kind, std::size_t count) {
  if (!device) return empty_object("allocate", "device");
  GPUX_TRY(auto allocation, allocate_elements(device, kind, count, sizeof(typename Result::element_type)));
  return Access::make<Result>(allocation);
}

}  // namespace detail

/// Owns device memory. It may be dropped at any time: the memory stays until the work that was queued has finished.
template <class T, class B>
class Buffer : public detail::Owner<T, B> {
 public:
  Buffer() = default;

 private:
  friend detail::Access;
  explicit Buffer(const std::shared_ptr<detail::Allocation<B>>& allocation) : detail::Owner<T, B>(allocation) {}
};

/// Owns pinned or registered memory, which both the host and the device reach. It is a contiguous range.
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
  explicit HostBuffer(const std::shared_ptr<detail::Allocation<B>>& allocation) : detail::Owner<T, B>(allocation) {}
};

/// `count` elements with no particular values, aligned to 256 bytes and ready on any stream.
template <class T, class B>
[[nodiscard]] Expected<Buffer<T, B>> allocate(const Device<B>& device, std::size_t count) {
  return detail::allocate_as<Buffer<T, B>>(detail::Access::state(device), detail::MemoryKind::device, count);
}

/// As above, but ready in the stream's order: another stream must wait for this one before it uses the buffer.
template <class T, class B>
[[nodiscard]] Expected<Buffer<T, B>> allocate(const Stream<B>& stream, std::size_t count) {
  const auto& state = detail::Access::state(stream);
  if (!state) return detail::empty_object("allocate", "stream");
  GPUX_TRY(auto buffer, detail::allocate_as<Buffer<T, B>>(state->device, detail::MemoryKind::device, count));
  if (count > 0)
    detail::range_ready(state->timeline->stream(), {detail::extent_of(buffer).address, buffer.size_bytes()});
  return buffer;
}

/// `count` elements of pinned memory, with no particular values.
template <class T, class B>
[[nodiscard]] Expected<HostBuffer<T, B>> allocate_pinned(const Device<B>& device, std::size_t count) {
  return detail::allocate_as<HostBuffer<T, B>>(detail::Access::state(device), detail::MemoryKind::pinned, count);
}

/// Pins `range`, which may be const and must outlive the result. Outside a callback, dropping the result waits for
/// the device's work, so that `range` may then go.
template <class B, std::ranges::contiguous_range Range,
          class T = std::remove_reference_t<std::ranges::range_reference_t<Range>>>
  requires std::ranges::sized_range<Range> && std::ranges::borrowed_range<Range>
[[nodiscard]] Expected<HostBuffer<T, B>> register_memory(const Device<B>& device, Range&& range) {
  const auto& owner = detail::Access::state(device);
  if (!owner) return detail::empty_object("register_memory", "device");
  const std::span elements(const_cast<std::remove_cv_t<T>*>(std::ranges::data(range)), std::ranges::size(range));
  GPUX_TRY(auto allocation, detail::register_bytes(owner, std::as_writable_bytes(elements), !std::is_const_v<T>));
  return detail::Access::make<HostBuffer<T, B>>(allocation);
}

}  // namespace gpux
