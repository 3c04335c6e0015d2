// Copies from one device to another, of the same backend or not.
#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/fwd.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/peer_transfer.hpp>
#include <gpux/span.hpp>
#include <gpux/tensor.hpp>
#include <gpux/typed/tensor_transfer.hpp>

namespace gpux {

/// Each stream is of its memory's device, and the copy is in the order of both. It returns at once where the one device
/// reaches the other, and else once `from` has been read.
template <class From, class A, class T, class B>
  requires std::same_as<std::remove_const_t<From>, T>
[[nodiscard]] Status copy_between(Stream<A>& from_stream, const detail::View<From, A>& from, Stream<B>& to_stream,
                                  const detail::View<T, B>& to) {
  return detail::enqueue_peer_copy(detail::Access::state(from_stream).get(), detail::Endpoint(detail::use_of(from)),
                                   detail::Access::state(to_stream).get(), detail::Endpoint(detail::use_of(to)),
                                   sizeof(T));
}

/// A side that is not contiguous goes by way of a temporary tensor on its own device.
template <class From, std::size_t Rank, class A, class T, class B>
  requires std::same_as<std::remove_const_t<From>, T>
[[nodiscard]] Status copy_between(Stream<A>& from_stream, const detail::Strided<From, Rank, A>& from,
                                  Stream<B>& to_stream, const detail::Strided<T, Rank, B>& to) {
  const auto& source = detail::Access::state(from_stream);
  const auto& target = detail::Access::state(to_stream);
  if (!source || !target) return detail::empty_object("copy", "stream");
  GPUX_TRY(const auto first, detail::checked_endpoint(from, source->device.get(), "copy: the source"));
  GPUX_TRY(const auto second, detail::checked_endpoint(to, target->device.get(), "copy: the target"));
  GPUX_TRY(detail::check_extents(first.layout, second.layout));

  Tensor<T, Rank, A> gathered;
  if (!from.is_contiguous()) {
    GPUX_TRY(gathered, from_stream.upload(from));
  }
  const Span<const T, A> sent =
      from.is_contiguous() ? Span<const T, A>(from.span()) : Span<const T, A>(gathered.span());
  if (to.is_contiguous()) return copy_between(from_stream, sent, to_stream, to.span());
  GPUX_TRY(const auto received, allocate<T>(to_stream, to.size()));
  GPUX_TRY(copy_between(from_stream, sent, to_stream, received));
  return to_stream.copy(received, to);
}

/// A span or a buffer is taken as row-major, with the tensor's extents.
template <class From, std::size_t Rank, class A, class T, class B>
  requires std::same_as<std::remove_const_t<From>, T>
[[nodiscard]] Status copy_between(Stream<A>& from_stream, const detail::Strided<From, Rank, A>& from,
                                  Stream<B>& to_stream, const detail::View<T, B>& to) {
  return copy_between(from_stream, from, to_stream, as_tensor(to, from.extents()));
}

template <class From, class A, class T, std::size_t Rank, class B>
  requires std::same_as<std::remove_const_t<From>, T>
[[nodiscard]] Status copy_between(Stream<A>& from_stream, const detail::View<From, A>& from, Stream<B>& to_stream,
                                  const detail::Strided<T, Rank, B>& to) {
  // A target that could not be made has no extents to give.
  if (const auto& flaw = detail::extent_of(to).flaw) return detail::in_context(*flaw, "copy: the target");
  return copy_between(from_stream, as_tensor(from, to.extents()), to_stream, to);
}

}  // namespace gpux
