// Makes buffers of memory that others allocated.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include <gpux/buffer.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/loan.hpp>

namespace gpux {
namespace detail {

template <class T, class B>
Expected<Buffer<T, B>> adopt_as(const Device<B>& device, T* pointer, std::size_t count, Keeper&& keeper) {
  auto* const address = reinterpret_cast<std::byte*>(const_cast<std::remove_cv_t<T>*>(pointer));
  LoanTerms terms{.writable = !std::is_const_v<T>, .is_adopted = true, .keeper = std::move(keeper)};
  GPUX_TRY(auto loan, adopt_bytes(Access::state(device), address, {count, sizeof(T)}, alignof(T), std::move(terms)));
  return Access::make<Buffer<T, B>>(std::move(loan));
}

}  // namespace detail

/// A buffer over `count` elements that the device reaches already: from `cudaMalloc` or another library, or a
/// `__device__` symbol's. On the host backend, any memory will do. It must outlive the result. Outside a callback,
/// dropping the result waits for the device's work, so that the memory may then go.
template <class T, class B>
[[nodiscard]] Expected<Buffer<T, B>> adopt(const Device<B>& device, T* pointer, std::size_t count) {
  return detail::adopt_as(device, pointer, count, nullptr);
}

/// As above, but `owner` keeps the memory alive, and dropping the result does not wait. `owner` is destroyed when no
/// work can use the memory any more, or if this fails: on any thread, and under the rules of a callback.
template <class T, class B, std::move_constructible Owner>
[[nodiscard]] Expected<Buffer<T, B>> adopt(const Device<B>& device, T* pointer, std::size_t count, Owner owner) {
  return detail::adopt_as(device, pointer, count, detail::make_keeper(std::move(owner)));
}

}  // namespace gpux
