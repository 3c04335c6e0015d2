// The memory that a host device's kernels may touch.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <utility>
#include <vector>

#include <gpux/core/memory_options.hpp>
#include <gpux/host/texture_table.hpp>

namespace gpux::detail::host {

/// One buffer, module variable or block of the device heap.
struct Region {
  std::uint64_t begin = 0;
  std::uint64_t size = 0;
  bool writable = true;
  /// Owns the bytes. A running kernel holds a copy, so even a stale address cannot reach memory that was freed.
  std::shared_ptr<const void> storage{};
  /// What a fault report calls it, after its size: "buffer", "variable table". Lives as long as `storage`.
  const char* name = "buffer";
  /// For the checkers, the bits that have been given a value: a byte for each byte. Null counts as all. Lives as long
  /// as `storage`.
  std::uint8_t* defined = nullptr;
  /// For launches from this serial on, it is freed, and remains only so that a report can say so.
  std::uint64_t freed_at = ~std::uint64_t{0};
  AddressKind kind = AddressKind::device;
  bool is_adopted = false;

  [[nodiscard]] std::uint64_t end() const { return begin + size; }
  [[nodiscard]] bool contains(std::uint64_t address, std::uint64_t bytes) const {
    return address - begin < size && bytes <= end() - address;
  }
};

/// A set of regions that do not overlap. Any thread may use it.
class AddressSpace {
 public:
  void add(Region region) {
    const std::unique_lock lock(mutex_);
    regions_.insert_or_assign(region.begin, std::move(region));
  }

  void remove(std::uint64_t begin) {
    decltype(regions_)::node_type removed;  // Frees the storage after the lock is gone.
    const std::unique_lock lock(mutex_);
    removed = regions_.extract(begin);
  }

  /// In one step, so that a running kernel misses no byte that is in both.
  void replace(const std::vector<Region>& old, std::vector<Region> regions) {
    const std::unique_lock lock(mutex_);
    for (const Region& region : old) regions_.erase(region.begin);
    for (Region& region : regions) regions_.insert_or_assign(region.begin, std::move(region));
  }

  void mark_freed(std::uint64_t begin, std::uint64_t serial) {
    const std::unique_lock lock(mutex_);
    if (const auto found = regions_.find(begin); found != regions_.end()) found->second.freed_at = serial;
  }

  /// The region that holds `address`, or else the closest one.
  [[nodiscard]] std::optional<Region> nearest(std::uint64_t address) const {
    const std::shared_lock lock(mutex_);
    if (regions_.empty()) return std::nullopt;
    const auto above = regions_.upper_bound(address);
    if (above == regions_.begin()) return above->second;
    const Region& below = std::prev(above)->second;
    if (above == regions_.end() || address < below.end()) return below;
    return address - below.end() < above->first - address ? below : above->second;
  }

  /// A region that overlaps the `size` bytes at `begin`, if any does. It holds one of their ends, or else is nearer to
  /// their middle than any region outside them.
  [[nodiscard]] std::optional<Region> overlapping(std::uint64_t begin, std::uint64_t size) const {
    for (const std::uint64_t probe : {begin, begin + (size / 2), begin + size - 1}) {
      auto region = nearest(probe);
      if (region && region->begin < begin + size && begin < region->end()) return region;
    }
    return std::nullopt;
  }

  /// Every region that does, in order.
  [[nodiscard]] std::vector<Region> all_overlapping(std::uint64_t begin, std::uint64_t size) const {
    const std::shared_lock lock(mutex_);
    auto next = regions_.upper_bound(begin);
    if (next != regions_.begin() && std::prev(next)->second.end() > begin) --next;
    std::vector<Region> found;
    for (; next != regions_.end() && next->first < begin + size; ++next) found.push_back(next->second);
    return found;
  }

  /// The other way to reach its regions.
  [[nodiscard]] TextureTable& textures() { return textures_; }

 private:
  mutable std::shared_mutex mutex_;
  std::map<std::uint64_t, Region> regions_;
  TextureTable textures_;
};

}  // namespace gpux::detail::host
