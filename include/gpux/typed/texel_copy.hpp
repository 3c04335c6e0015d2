// Takes the types off a copy to, from or between arrays of texels.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <type_traits>

#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>
#include <gpux/runtime/host_range.hpp>
#include <gpux/runtime/texel_transfer.hpp>
#include <gpux/tensor.hpp>
#include <gpux/texel_array.hpp>
#include <gpux/typed/tensor_transfer.hpp>

namespace gpux::detail {

/// Between an array and a tensor, a span, a buffer or any range. All but a tensor take the array's extents.
template <bool IsUpload, class T, std::size_t Rank, class B, class Memory>
Status copy_texels_with(StreamState<B>& stream, const Texels<T, Rank, B>& texels, Memory& memory) {
  const TexelUse use = use_of(texels);
  const Status usable = use.check(stream.device.get());
  if (!usable) return in_context(usable.error(), IsUpload ? "copy: the target" : "copy: the source");
  const Extents<Rank> extents = texels.extents();
  if constexpr (AnyTensor<Memory>) {
    static_assert(
        std::same_as<T, std::conditional_t<IsUpload, typename Memory::value_type, typename Memory::element_type>>,
        "the target must have the source's element type, and not be const");
    static_assert(Memory::rank == Rank, "the ranks differ; reshape or index one side");
    static_assert(
        std::same_as<typename Memory::backend_type, B> || std::same_as<typename Memory::backend_type, Ordinary>,
        "this memory belongs to another backend");
    GPUX_TRY(const auto other,
             checked_endpoint(memory, stream.device.get(), IsUpload ? "copy: the source" : "copy: the target"));
    return enqueue_texel_copy(stream, use, extents, other, IsUpload);
  } else if constexpr (Flat<Memory&>) {
    const auto shaped = as_tensor(memory, extents);
    return copy_texels_with<IsUpload>(stream, texels, shaped);
  } else {
    static_assert(RangeOf<Memory, T>, "the target must have the source's element type");
    const auto with_bytes = [&](std::span<const std::byte> bytes) {
      const std::span elements(reinterpret_cast<T*>(const_cast<std::byte*>(bytes.data())), bytes.size() / sizeof(T));
      return copy_texels_with<IsUpload>(stream, texels, elements);
    };
    if constexpr (IsUpload) {
      GPUX_TRY(const auto elements, gather(memory));
      return with_bytes(std::as_bytes(std::span(elements)));
    } else {
      return scatter(memory, with_bytes);
    }
  }
}

template <class T, std::size_t Rank, class B>
Status copy_between_arrays(StreamState<B>& stream, const Texels<T, Rank, B>& from, const Texels<T, Rank, B>& to) {
  const TexelUse source = use_of(from);
  const TexelUse target = use_of(to);
  const void* const device = stream.device.get();
  if (const Status usable = source.check(device); !usable) return in_context(usable.error(), "copy: the source");
  if (const Status usable = target.check(device); !usable) return in_context(usable.error(), "copy: the target");
  GPUX_TRY(check_extents({from.extents(), {}}, {to.extents(), {}}));
  if (from.empty()) return {};
  GPUX_TRY(check_pair(source, target));
  return submit_texels(stream, side_of(source), side_of(target), source);
}

template <class B, class From, class To>
Status copy_texels(StreamState<B>& stream, From& from, To& to) {
  if constexpr (!AnyTexels<From>) {
    return copy_texels_with<true>(stream, to, from);
  } else if constexpr (!AnyTexels<To>) {
    return copy_texels_with<false>(stream, from, to);
  } else {
    return copy_between_arrays(stream, from, to);
  }
}

}  // namespace gpux::detail
