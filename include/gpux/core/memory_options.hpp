// What can be asked of memory, and what it says about itself.
#pragma once

#include <cstddef>
#include <limits>

namespace gpux {

/// Where a buffer's bytes come from.
enum class Placement {
  pooled,  ///< Part of a slab that the pool keeps for later buffers.
  exact,   ///< An allocation of its own, of just its size, which is given back with it: for what lives long.
  driver,  ///< As `exact`, from the driver's current pool. The same as `exact` without `Feature::driver_pool`.
};

struct AllocateOptions {
  Placement placement = Placement::pooled;
};

/// A pool's limit until one is set.
inline constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();

/// In bytes, but for `count`.
struct PoolUsage {
  std::size_t in_use = 0;    ///< The sizes of the buffers that are alive.
  std::size_t pending = 0;   ///< Dropped, and not yet known to be past the work that may use it.
  std::size_t reserved = 0;  ///< Taken from the driver or the system: the two above, padding and the cache.
  std::size_t peak_in_use = 0;
  std::size_t peak_reserved = 0;
  std::size_t count = 0;  ///< Of the buffers that are alive, less the empty ones.
  std::size_t limit = no_limit;

  friend bool operator==(const PoolUsage&, const PoolUsage&) = default;
};

/// The driver's `CUmemPool_attribute`. The first three are 0 or 1, and the others bytes.
enum class DriverPoolAttribute {
  follow_event_dependencies,
  allow_opportunistic,
  allow_internal_dependencies,
  release_threshold,
  reserved,       ///< Cannot be set.
  peak_reserved,  ///< Can be set to 0.
  in_use,         ///< Cannot be set.
  peak_in_use,    ///< Can be set to 0.
};

enum class AddressKind {
  unknown,  ///< Ordinary memory, that of another device, or none.
  device,
  pinned,  ///< Allocated so, or registered.
  managed,
};

/// What an address is to a device, and the buffer, variable or foreign allocation that holds it.
struct AddressInfo {
  AddressKind kind = AddressKind::unknown;
  const void* begin = nullptr;
  std::size_t bytes = 0;

  friend bool operator==(const AddressInfo&, const AddressInfo&) = default;
};

/// Where managed memory can lie.
enum class Side { device, host };

/// How managed memory will be used. It changes speed, and never a result.
enum class Advice {
  read_mostly,    ///< Each side that reads it keeps a copy, until one writes.
  prefer_device,  ///< It stays on that side where it can.
  prefer_host,
  accessed_by_device,  ///< That side reaches it without a fault, wherever it lies.
  accessed_by_host,
  none,  ///< Takes back all the above.
};

}  // namespace gpux
