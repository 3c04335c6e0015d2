// How well a kernel's blocks fill its device, and which block fills it best.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include <gpux/core/expected.hpp>
#include <gpux/core/kernel_info.hpp>
#include <gpux/core/launch.hpp>
#include <gpux/runtime/launch_shape.hpp>
#include <gpux/runtime/program_state.hpp>

namespace gpux::detail {

/// The backend's answer, within what the kernel declares.
template <class B>
KernelResources resources_of(const KernelState<B>& kernel) {
  KernelResources resources = kernel.resources;
  for (const auto& bound : std::array{kernel.info->required_block, kernel.info->largest_block}) {
    if (bound && exceeds(resources.threads_per_block, *bound)) {
      resources.threads_per_block = static_cast<int>(volume(*bound));
    }
  }
  return resources;
}

template <class B>
Expected<Occupancy> occupancy_of(const KernelState<B>& kernel, Dim3 block, std::size_t shared_bytes) {
  GPUX_TRY(check_block(kernel, block, shared_bytes));
  const Limits& limits = kernel.device->info.limits;
  const int threads = static_cast<int>(volume(block));
  GPUX_TRY(const int blocks, kernel.function.blocks_per_multiprocessor(threads, shared_bytes));
  const int warps = blocks * ((threads + limits.warp_size - 1) / limits.warp_size);
  return Occupancy{blocks, static_cast<double>(warps * limits.warp_size) / limits.threads_per_multiprocessor};
}

template <class B>
Expected<Dim3> suggest_block(const KernelState<B>& kernel, std::size_t shared_bytes, std::size_t bytes_per_thread) {
  const Limits& limits = kernel.device->info.limits;
  // Capped, so that a sum which is too large stays so.
  const auto bytes_for = [&, over = limits.shared_bytes_per_block + 1](Dim3 block) {
    return std::min(shared_bytes, over) + (std::min(bytes_per_thread, over) * static_cast<std::size_t>(volume(block)));
  };
  const int most = resources_of(kernel).threads_per_block;
  Dim3 best = kernel.info->required_block.value_or(std::min(most, limits.warp_size));
  GPUX_TRY(Occupancy best_occupancy, occupancy_of(kernel, best, bytes_for(best)));
  if (kernel.info->required_block) return best;

  for (int threads = limits.warp_size; threads < most;) {
    threads = std::min(threads + limits.warp_size, most);
    if (kernel.resources.shared_bytes + bytes_for(threads) > limits.shared_bytes_per_block) break;
    GPUX_TRY(const Occupancy occupancy, occupancy_of(kernel, threads, bytes_for(threads)));
    if (std::int64_t{occupancy.blocks} * threads < best_occupancy.blocks * best.x) continue;
    best = threads;
    best_occupancy = occupancy;
  }
  return best;
}

}  // namespace gpux::detail
