// The limits that a host device takes over from the GPUs of each compute capability.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>

#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/message.hpp>

namespace gpux::detail::host {

/// Of one multiprocessor.
struct Architecture {
  Version compute_capability;
  int threads;
  int blocks;
  std::size_t shared_kib;
};

inline constexpr auto architectures = std::to_array<Architecture>({
    {{7, 0}, 2048, 32, 96},
    {{7, 5}, 1024, 16, 64},
    {{8, 0}, 2048, 32, 164},
    {{8, 6}, 1536, 16, 100},
    {{8, 7}, 1536, 16, 164},
    {{8, 9}, 1536, 24, 100},
    {{9, 0}, 2048, 32, 228},
    {{10, 0}, 2048, 32, 228},
    {{12, 0}, 1536, 24, 100},
});

inline Expected<gpux::Limits> limits_of(Version compute_capability, int multiprocessors) {
  const auto* found = std::ranges::find(architectures, compute_capability, &Architecture::compute_capability);
  if (found == architectures.end()) {
    std::string known;
    for (const Architecture& each : architectures) known += ' ' + to_string(each.compute_capability);
    return failure(Errc::invalid_argument, "open: compute_capability is ", to_string(compute_capability),
                   ", but must be one of", known);
  }
  constexpr std::size_t kib = 1024;
  const std::size_t reserved_for_each_block = compute_capability.major >= 8 ? kib : 0;
  return gpux::Limits{
      .grid = {2'147'483'647, 65'535, 65'535},
      .block = {1024, 1024, 64},
      .threads_per_block = 1024,
      .warp_size = 32,
      .multiprocessors = multiprocessors,
      .threads_per_multiprocessor = found->threads,
      .blocks_per_multiprocessor = found->blocks,
      .registers_per_block = 65'536,
      .shared_bytes_per_block = (found->shared_kib * kib) - reserved_for_each_block,
      .shared_bytes_per_multiprocessor = found->shared_kib * kib,
      .constant_bytes = 64 * kib,
      .most_urgent_priority = -5,
  };
}

/// How many blocks a multiprocessor holds, by its threads and its shared memory. Only an assembler knows the registers.
inline int occupancy(const gpux::Limits& limits, int threads, std::size_t shared_bytes) {
  const int warps = (threads + limits.warp_size - 1) / limits.warp_size;
  const int blocks =
      std::min(limits.blocks_per_multiprocessor, limits.threads_per_multiprocessor / limits.warp_size / warps);
  const std::size_t taken = shared_bytes + (limits.shared_bytes_per_multiprocessor - limits.shared_bytes_per_block);
  return taken == 0 ? blocks : std::min(blocks, static_cast<int>(limits.shared_bytes_per_multiprocessor / taken));
}

}  // namespace gpux::detail::host
