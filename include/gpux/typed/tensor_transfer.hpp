// Takes the types off the two sides of a copy of tensors.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>
#include <type_traits>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/runtime/stream_state.hpp>
#include <gpux/runtime/strided_transfer.hpp>
#include <gpux/tensor.hpp>

namespace gpux::detail {

/// One is a tensor, and the other is one too or can be viewed so.
template <class From, class To>
concept TensorPair = (AnyTensor<From> && (AnyTensor<To> || Flat<To&>)) || (Flat<From&> && AnyTensor<To>);

/// `role` begins the message.
template <class T, std::size_t Rank, class B>
Expected<StridedEndpoint> checked_endpoint(const Strided<T, Rank, B>& tensor, const void* device,
                                           std::string_view role) {
  const Arrangement<Rank>& arrangement = Access::state(tensor);
  if (arrangement.first.flaw) return in_context(*arrangement.first.flaw, role);
  if constexpr (std::same_as<B, Ordinary>) {
    if (tensor.size() != arrangement.layout().size()) return empty_object(role, "view");
    return StridedEndpoint{Endpoint(std::span(arrangement.first.address, 0)), arrangement.layout()};
  } else {
    Endpoint first(use_of(tensor));
    if (const Status usable = first.check(device); !usable) return in_context(usable.error(), role);
    return StridedEndpoint{std::move(first), arrangement.layout()};
  }
}

/// A side that is no tensor takes the other's extents.
template <class B, class From, class To>
Status enqueue_tensor_copy(StreamState<B>& stream, From& from, To& to) {
  constexpr std::string_view source_role = "copy: the source";
  constexpr std::string_view target_role = "copy: the target";
  const void* device = stream.device.get();
  if constexpr (!AnyTensor<From>) {
    GPUX_TRY(checked_endpoint(to, device, target_role));
    const auto shaped = as_tensor(from, to.extents());
    return enqueue_tensor_copy(stream, shaped, to);
  } else if constexpr (!AnyTensor<To>) {
    const auto shaped = as_tensor(to, from.extents());
    return enqueue_tensor_copy(stream, from, shaped);
  } else {
    using FromBackend = From::backend_type;
    using ToBackend = To::backend_type;
    static_assert(std::same_as<typename From::value_type, typename To::element_type>,
                  "the target must have the source's element type, and not be const");
    static_assert(From::rank == To::rank, "the ranks differ; reshape or select one side");
    static_assert(std::same_as<FromBackend, B> ? std::same_as<ToBackend, B> || std::same_as<ToBackend, Ordinary>
                                               : std::same_as<FromBackend, Ordinary> && std::same_as<ToBackend, B>,
                  "one side must be memory of the stream's backend, and the other that too or ordinary memory");
    GPUX_TRY(const auto source, checked_endpoint(from, device, source_role));
    GPUX_TRY(const auto target, checked_endpoint(to, device, target_role));
    return enqueue_strided_copy(stream, source, target, sizeof(typename To::element_type));
  }
}

}  // namespace gpux::detail
