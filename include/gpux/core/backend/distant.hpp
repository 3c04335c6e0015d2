// What is different about a backend whose devices lie on another machine.
#pragma once

#include <cstddef>

#include <gpux/core/backend/parts.hpp>
#include <gpux/core/commands.hpp>

namespace gpux::detail {

/// Its kernels reach none of this process's memory, and its streams have `flush`.
template <class B>
concept Distant = Parts<B>::is_distant;

/// A distant device's address may also be one of this process. A copy takes it moved up by this much, where no process
/// has memory, so that only sides which do share bytes seem to.
inline constexpr std::ptrdiff_t distant_copy_offset = std::ptrdiff_t{1} << 62U;

/// From an address in memory that the backend allocated to the one that a copy takes.
template <class B>
constexpr std::ptrdiff_t copy_offset_of(MemoryKind kind) {
  return Distant<B> && kind == MemoryKind::device ? distant_copy_offset : 0;
}

}  // namespace gpux::detail
