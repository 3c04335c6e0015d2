// Checks the shape of a launch against the device's limits and the kernel's.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include <gpux/core/device_info.hpp>
#include <gpux/core/expected.hpp>
#include <gpux/core/launch.hpp>
#include <gpux/core/message.hpp>
#include <gpux/runtime/program_state.hpp>

namespace gpux::detail {

[[gnu::cold, gnu::noinline]] inline std::string describe(Dim3 extents) {
  return concat('(', extents.x, ',', extents.y, ',', extents.z, ')');
}

constexpr bool is_within(Dim3 extents, std::int64_t least, Dim3 most) {
  return extents.x >= least && extents.y >= least && extents.z >= least && extents.x <= most.x && extents.y <= most.y &&
         extents.z <= most.z;
}

/// Cannot overflow within a device's limits.
constexpr std::int64_t volume(Dim3 extents) { return extents.x * extents.y * extents.z; }

constexpr std::array<std::uint32_t, 3> narrow(Dim3 extents) {
  return {static_cast<std::uint32_t>(extents.x), static_cast<std::uint32_t>(extents.y),
          static_cast<std::uint32_t>(extents.z)};
}

/// Whether `threads` exceed `.maxntid`, whose product may be too large for any integer.
constexpr bool exceeds(std::int64_t threads, Dim3 largest) {
  const auto capped = [threads](std::int64_t extent) { return extent < threads ? extent : threads; };
  return threads > capped(largest.x) * capped(largest.y) * capped(largest.z);
}

template <class B>
Status check_block(const KernelState<B>& kernel, Dim3 block, std::size_t shared_bytes) {
  const Limits& limits = kernel.device->info.limits;
  const KernelInfo& info = *kernel.info;
  if (!is_within(block, 1, limits.block) || volume(block) > limits.threads_per_block) {
    return failure(Errc::invalid_argument, "the block is ", describe(block), ", but it must lie between (1,1,1) and ",
                   describe(limits.block), " and have at most ", limits.threads_per_block, " threads");
  }
  if (info.required_block && block != *info.required_block) {
    return failure(Errc::invalid_argument, "the block is ", describe(block), ", but the kernel's .reqntid requires ",
                   describe(*info.required_block));
  }
  if (info.largest_block && exceeds(volume(block), *info.largest_block)) {
    return failure(Errc::invalid_argument, "the block has ", volume(block),
                   " threads, but the kernel's .maxntid (__launch_bounds__) allows ", volume(*info.largest_block));
  }
  if (volume(block) > kernel.resources.threads_per_block) {
    return failure(Errc::invalid_argument, "the block has ", volume(block),
                   " threads, but the device has this kernel's registers for ", kernel.resources.threads_per_block);
  }
  const std::size_t fixed = kernel.resources.shared_bytes;
  if (fixed > limits.shared_bytes_per_block || shared_bytes > limits.shared_bytes_per_block - fixed) {
    return failure(Errc::invalid_argument, shared_bytes, " bytes of dynamic and ", fixed,
                   " of static shared memory are over the device's limit of ", limits.shared_bytes_per_block,
                   " a block");
  }
  return {};
}

/// How many such blocks the device holds at once. The block has been checked.
template <class B>
Expected<int> resident_blocks(const KernelState<B>& kernel, Dim3 block, std::size_t shared_bytes) {
  const int threads = static_cast<int>(volume(block));
  GPUX_TRY(const int each,
           kernel.device->answer("occupancy", kernel.function.blocks_per_multiprocessor(threads, shared_bytes)));
  return each * kernel.device->info.limits.multiprocessors;
}

template <class B>
[[gnu::noinline]] Status check_cooperative(const KernelState<B>& kernel, const Launch& shape) {
  if (!kernel.device->info.supports(Feature::cooperative_launch)) {
    return failure(Errc::unsupported, "the device has no cooperative launches");
  }
  GPUX_TRY(const int most, resident_blocks(kernel, shape.block, shape.shared_bytes));
  if (volume(shape.grid) <= most) return {};
  return failure(Errc::invalid_argument, "a cooperative grid must run all at once, but it has ", volume(shape.grid),
                 " blocks and the device holds ", most, "; size it with Kernel::resident_blocks");
}

template <class B>
Status check_shape(const KernelState<B>& kernel, const Launch& shape) {
  GPUX_TRY(check_block(kernel, shape.block, shape.shared_bytes));
  const Dim3 most = kernel.device->info.limits.grid;
  if (!is_within(shape.grid, 0, most)) {
    return failure(Errc::invalid_argument, "the grid is ", describe(shape.grid),
                   ", but it must lie between (0,0,0) and ", describe(most));
  }
  return shape.cooperative ? check_cooperative(kernel, shape) : Status();
}

}  // namespace gpux::detail
