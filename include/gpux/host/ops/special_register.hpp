// The values of PTX's special registers.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

#include <gpux/host/ops/address.hpp>
#include <gpux/host/ops/operation.hpp>

namespace gpux::detail::host::ops {

using Triple = std::array<std::uint32_t, 3>;

/// The position of the `index`th element, with x counting fastest.
constexpr Triple position_in(const Triple& extents, std::uint64_t index) {
  return {static_cast<std::uint32_t>(index % extents[0]), static_cast<std::uint32_t>(index / extents[0] % extents[1]),
          static_cast<std::uint32_t>(index / extents[0] / extents[1])};
}

/// What the special registers tell a block about itself.
struct Surroundings {
  Triple blocks{};
  Triple threads{};
  Triple block{};
  std::uint32_t multiprocessor = 0;
  std::uint32_t multiprocessors = 1;
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint64_t launch_number = 0;
  std::uint64_t grid_workspace = 0;  ///< The address of a cooperative launch's barrier, or 0.
};

/// What a special register's value depends on.
enum class Variation : std::uint8_t { launch, block, thread, time };

constexpr Variation variation_of(ptx::Special special) {
  const std::string_view name = name_of(special);
  if (name.starts_with("%tid") || name.starts_with("%lane") || name == "%warpid") return Variation::thread;
  if (name.starts_with("%ctaid") || name.starts_with("%clusterid") || name == "%smid") return Variation::block;
  if (name.starts_with("%clock") || name.starts_with("%globaltimer")) return Variation::time;
  return Variation::launch;
}

/// The multiprocessors' clocks tick once a nanosecond too.
inline Bits nanoseconds_now() {
  return static_cast<Bits>(std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
}

/// `number` is that of `%envreg` and `%pm`. Each block is a cluster of its own.
inline Bits special_value(ptx::Special special, std::uint64_t number, const Surroundings& around, unsigned thread) {
  const auto axis = [&](ptx::Special x) { return static_cast<unsigned>(special) - static_cast<unsigned>(x); };
  if (const unsigned i = axis("%tid.x"_special); i < 3) return position_in(around.threads, thread)[i];
  if (const unsigned i = axis("%ntid.x"_special); i < 3) return around.threads[i];
  if (const unsigned i = axis("%ctaid.x"_special); i < 3) return around.block[i];
  if (const unsigned i = axis("%nctaid.x"_special); i < 3) return around.blocks[i];
  if (const unsigned i = axis("%clusterid.x"_special); i < 3) return around.block[i];
  if (const unsigned i = axis("%nclusterid.x"_special); i < 3) return around.blocks[i];
  if (axis("%cluster_nctaid.x"_special) < 3) return 1;

  const std::uint32_t lane_bit = 1U << (thread % warp_size);
  const Bits shared_bytes = (Bits{around.static_shared_bytes} + around.dynamic_shared_bytes + 127) / 128 * 128;
  switch (special) {
    case "%laneid"_special: return thread % warp_size;
    case "%warpid"_special: return thread / warp_size;
    case "%nwarpid"_special: return 64;
    case "%smid"_special: return around.multiprocessor;
    case "%nsmid"_special: return around.multiprocessors;
    case "%gridid"_special: return around.launch_number;
    case "%cluster_nctarank"_special: return 1;
    case "%lanemask_eq"_special: return lane_bit;
    case "%lanemask_lt"_special: return lane_bit - 1;
    case "%lanemask_le"_special: return lane_bit | (lane_bit - 1);
    case "%lanemask_gt"_special: return ~(lane_bit | (lane_bit - 1));
    case "%lanemask_ge"_special: return ~(lane_bit - 1);
    case "%clock"_special:
    case "%globaltimer_lo"_special: return nanoseconds_now() & 0xFFFF'FFFF;
    case "%clock_hi"_special:
    case "%globaltimer_hi"_special: return nanoseconds_now() >> 32;
    case "%clock64"_special:
    case "%globaltimer"_special: return nanoseconds_now();
    case "%dynamic_smem_size"_special: return around.dynamic_shared_bytes;
    case "%total_smem_size"_special: return shared_bytes;
    case "%aggr_smem_size"_special: return reserved_shared_bytes + shared_bytes;
    case "%reserved_smem_offset_end"_special:
    case "%reserved_smem_offset_cap"_special: return reserved_shared_bytes;
    case "%reserved_smem_offset_1"_special: return 64;
    case "%envreg"_special:
      if (number == 1) return around.grid_workspace >> 32;
      return number == 2 ? around.grid_workspace & 0xFFFF'FFFF : 0;
    default: return 0;
  }
}

}  // namespace gpux::detail::host::ops
