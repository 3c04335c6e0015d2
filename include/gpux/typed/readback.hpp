// Gives the host a buffer's elements, without a copy where it can reach them.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/commands.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/guard.hpp>
#include <gpux/readback.hpp>
#include <gpux/runtime/access.hpp>
#include <gpux/runtime/extent.hpp>
#include <gpux/runtime/stream_state.hpp>
#include <gpux/runtime/transfer.hpp>

namespace gpux::detail {

template <class T, class B>
Expected<Readback<T>> read_back(StreamState<B>& stream, const Extent& extent) {
  const Endpoint from{ExtentUse(extent)};
  if (const Status usable = from.check(stream.device.get()); !usable) return in_context(usable.error(), "read");
  const std::size_t count = extent.bytes / sizeof(T);
  if (count == 0) return Readback<T>();
  if (raw::Stream<B>::shares_host_memory || is_shared_with_host(from.kind())) {
    GPUX_TRY(stream.sync("read"));
    std::shared_ptr<const Origin> kept = extent.origin.lock();
    // Holding a loan would not keep its bytes, and would stop its buffer's drop from waiting.
    if (kept->is_borrowed) kept.reset();
    std::shared_ptr<const T> first(std::move(kept), reinterpret_cast<const T*>(from.address()));
    return Access::make<Readback<T>>(std::move(first), count, false);
  }
  // Unlike a vector's, these bytes are first touched by the threads that fill them.
  std::shared_ptr<T> copy;
  GPUX_TRY(make_room_for_data([&] {
    copy = {std::allocator<T>().allocate(count),
            [count](T* elements) { std::allocator<T>().deallocate(elements, count); }};
  }));
  GPUX_TRY(enqueue_copy(stream, from, Endpoint(std::as_bytes(std::span(copy.get(), count))), sizeof(T)));
  return Access::make<Readback<T>>(std::move(copy), count, true);
}

}  // namespace gpux::detail
