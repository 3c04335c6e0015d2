// The shape of a launch whose grid is in device memory.
#pragma once

#include <cstddef>
#include <cstdint>

#include <gpux/core/launch.hpp>
#include <gpux/fwd.hpp>
#include <gpux/span.hpp>

namespace gpux {

template <class B>
struct IndirectLaunch {
  /// One to three extents, in blocks, read when the launch has its turn. With a 0 it does nothing, and with more than
  /// the device allows it traps.
  Span<const std::uint32_t, B> grid{};
  Dim3 block{};
  std::size_t shared_bytes = 0;
};

namespace detail {

template <class B>
Launch one_block_of(const IndirectLaunch<B>& shape) {
  return {.block = shape.block, .shared_bytes = shape.shared_bytes};
}

}  // namespace detail
}  // namespace gpux
