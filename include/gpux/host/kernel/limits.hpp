// How much of each resource a kernel may use on the host.
#pragma once

#include <cstddef>
#include <cstdint>

namespace gpux::detail::host {

/// These three are the GPU's own.
inline constexpr std::uint64_t most_constant_bytes = 64 << 10;
inline constexpr std::uint64_t most_stack_bytes = 512 << 10;
inline constexpr std::uint64_t device_heap_bytes = 8 << 20;

/// Above every device's limit, which the launch checks.
inline constexpr std::uint64_t most_static_shared_bytes = 1 << 20;

inline constexpr std::uint32_t deepest_call = 4096;

/// What the calls in progress may hold, over all of a block's threads: frames, return addresses and saved registers.
inline constexpr std::uint64_t most_call_bytes = 64 << 20;

/// Pairs of a basic block and a register that is live in it, in one function.
inline constexpr std::uint64_t most_live_pairs = 1 << 24;

/// Values that a thread holds at once, summed over the functions that it can call. The GPU has 255 registers.
inline constexpr std::uint32_t most_live_values = 1 << 16;

inline constexpr unsigned most_warps = 32;
inline constexpr unsigned barrier_count = 16;

inline constexpr std::size_t cache_line = 64;

}  // namespace gpux::detail::host
