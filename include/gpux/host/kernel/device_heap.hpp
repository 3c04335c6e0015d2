// What kernels `malloc` from.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include <gpux/core/round_up.hpp>
#include <gpux/host/kernel/device_memory.hpp>

namespace gpux::detail::host {

/// Any thread may use it.
class DeviceHeap {
 public:
  /// A checked heap gives uninitialised blocks, and keeps the latest freed ones so that their use can be named.
  DeviceHeap(std::shared_ptr<AddressSpace> memory, bool checked) : memory_(std::move(memory)), checked_(checked) {}

  /// Gives 0 when the heap is full, or cannot align so.
  std::uint64_t allocate(std::uint64_t size, std::uint64_t wanted_alignment = alignment) {
    if (!std::has_single_bit(wanted_alignment) || wanted_alignment > device_heap_bytes) return 0;
    const std::scoped_lock lock(mutex_);
    if (size > device_heap_bytes || footprint(size) > device_heap_bytes - used_) return 0;
    const std::optional<Region> region =
        make_region(size, std::max(alignment, wanted_alignment), "block of the device heap", checked_);
    if (!region) return 0;
    used_ += footprint(size);
    blocks_.try_emplace(region->begin, memory_, *region);
    return region->begin;
  }

  /// False if `address` is not that of a live block.
  bool release(std::uint64_t address) {
    const std::scoped_lock lock(mutex_);
    Blocks::node_type block = blocks_.extract(address);
    if (!block) return false;
    const std::uint64_t bytes = footprint(block.mapped().region().size);
    used_ -= bytes;
    if (!checked_) return true;
    memory_->mark_freed(address, 0);
    freed_.push_back(std::move(block));
    for (kept_ += bytes; kept_ > device_heap_bytes; freed_.pop_front())
      kept_ -= footprint(freed_.front().mapped().region().size);
    return true;
  }

 private:
  using Blocks = std::map<std::uint64_t, Mapping>;

  static constexpr std::uint64_t alignment = 16;
  static std::uint64_t footprint(std::uint64_t size) { return size == 0 ? alignment : round_up(size, alignment); }

  std::shared_ptr<AddressSpace> memory_;
  bool checked_;
  std::mutex mutex_;
  Blocks blocks_;
  std::uint64_t used_ = 0;
  std::deque<Blocks::node_type> freed_;
  std::uint64_t kept_ = 0;
};

}  // namespace gpux::detail::host
