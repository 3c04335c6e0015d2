// What a device says about itself.
#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <string>
#include <vector>

#include <gpux/core/launch.hpp>

namespace gpux {

/// A compute capability, or the CUDA version of a driver.
struct Version {
  int major = 0;
  int minor = 0;

  friend constexpr bool operator==(const Version&, const Version&) = default;
  friend constexpr auto operator<=>(const Version&, const Version&) = default;
};

/// Such as "8.0".
inline std::string to_string(Version version) {
  return std::to_string(version.major) + '.' + std::to_string(version.minor);
}

struct Limits {
  Dim3 grid{0, 0, 0};   ///< The largest extents of a grid.
  Dim3 block{0, 0, 0};  ///< The largest extents of a block.
  int threads_per_block = 0;
  int warp_size = 0;
  int multiprocessors = 0;
  int threads_per_multiprocessor = 0;
  int blocks_per_multiprocessor = 0;
  int registers_per_block = 0;
  std::size_t shared_bytes_per_block = 0;  ///< Static and dynamic together.
  std::size_t shared_bytes_per_multiprocessor = 0;
  std::size_t constant_bytes = 0;
  int most_urgent_priority = 0;  ///< Of a stream: 0 or below.
};

enum class Feature {
  cooperative_launch,
  stream_priorities,  ///< They take effect; every device accepts them.
  registered_memory,
  read_only_registered_memory,  ///< A kernel that writes to memory registered as const faults.
  managed_memory,
  concurrent_managed_memory,  ///< The host may use managed memory while kernels run; prefetch and advice take effect.
  driver_pool,
  mapped_memory,  ///< Kernels reach pinned and registered memory, as they cannot across a network.
};

struct MemoryInfo {
  std::size_t free = 0;  ///< In bytes, with `cached`.
  std::size_t total = 0;
  std::size_t cached = 0;  ///< What the pool keeps for later buffers, and others can have only after a trim.
};

namespace detail {

struct DeviceInfo {
  std::string name;
  Version compute_capability;
  Version driver_version;
  Limits limits;
  std::vector<Feature> features;

  [[nodiscard]] bool supports(Feature feature) const { return std::ranges::find(features, feature) != features.end(); }
};

}  // namespace detail
}  // namespace gpux
