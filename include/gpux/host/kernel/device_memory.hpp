// Global memory that an engine allocates for itself: module variables, the device heap, a grid's barrier.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include <gpux/host/address_space.hpp>
#include <gpux/host/kernel/limits.hpp>

namespace gpux::detail::host {

inline std::byte* host_pointer(std::uint64_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr): kernels compute addresses
}

/// Unused bytes beside each region, so that a small overrun does not land in a neighbour.
inline constexpr std::uint64_t region_gap = 64;

/// Zeroed bytes that are in no address space yet. Empty if the process has no memory left.
inline std::optional<Region> make_region(std::uint64_t size, std::uint64_t alignment, std::string name) {
  struct Storage {
    std::unique_ptr<void, decltype(&std::free)> bytes{nullptr, &std::free};
    std::string name;
  };
  if (size > (std::uint64_t{1} << 48)) return std::nullopt;
  auto storage = std::make_shared<Storage>();
  storage->bytes.reset(std::calloc(size + alignment + region_gap, 1));  // Pages that nobody touches cost nothing.
  if (!storage->bytes) return std::nullopt;
  storage->name = std::move(name);
  const std::uint64_t begin = align_up(reinterpret_cast<std::uintptr_t>(storage->bytes.get()), alignment);
  return Region{.begin = begin, .size = size, .storage = storage, .name = storage->name.c_str()};
}

/// Keeps a region in an address space for as long as it lives.
class Mapping {
 public:
  Mapping(std::shared_ptr<AddressSpace> memory, Region region)
      : memory_(std::move(memory)), region_(std::move(region)) {
    memory_->add(region_);
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { memory_->remove(region_.begin); }

  [[nodiscard]] const Region& region() const { return region_; }

 private:
  std::shared_ptr<AddressSpace> memory_;
  Region region_;
};

/// What kernels `malloc` from. Any thread may use it.
class DeviceHeap {
 public:
  explicit DeviceHeap(std::shared_ptr<AddressSpace> memory) : memory_(std::move(memory)) {}

  /// Gives 0 when the heap is full.
  std::uint64_t allocate(std::uint64_t size) {
    const std::scoped_lock lock(mutex_);
    if (size > device_heap_bytes || footprint(size) > device_heap_bytes - used_) return 0;
    const std::optional<Region> region = make_region(size, alignment, "block of the device heap");
    if (!region) return 0;
    used_ += footprint(size);
    blocks_.try_emplace(region->begin, memory_, *region);
    return region->begin;
  }

  /// False if `address` is not that of a live block.
  bool release(std::uint64_t address) {
    const std::scoped_lock lock(mutex_);
    const auto block = blocks_.find(address);
    if (block == blocks_.end()) return false;
    used_ -= footprint(block->second.region().size);
    blocks_.erase(block);
    return true;
  }

 private:
  static constexpr std::uint64_t alignment = 16;
  static std::uint64_t footprint(std::uint64_t size) { return size == 0 ? alignment : align_up(size, alignment); }

  std::shared_ptr<AddressSpace> memory_;
  std::mutex mutex_;
  std::map<std::uint64_t, Mapping> blocks_;
  std::uint64_t used_ = 0;
};

}  // namespace gpux::detail::host
