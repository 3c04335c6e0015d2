// The foreign memory that a host device has adopted.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include <gpux/host/address_space.hpp>

namespace gpux::detail::host {

/// Two views of one array may both be adopted, and dropped in any order. Regions cannot overlap, so ranges that do
/// share one. Any thread may use it.
class Adoptions {
 public:
  explicit Adoptions(AddressSpace& space) : space_(space) {}

  void add(std::uint64_t begin, std::uint64_t end, bool writable) {
    const std::scoped_lock lock(mutex_);
    ranges_.insert({begin, {end, writable}});
    rebuild(begin, end);
  }

  /// Of ranges that differ only in that, it takes a read-only one first: no write that is allowed then faults.
  void remove(std::uint64_t begin, std::uint64_t end) {
    const std::scoped_lock lock(mutex_);
    ranges_.erase(ranges_.lower_bound({begin, {end, false}}));
    rebuild(begin, end);
  }

 private:
  /// Where it begins, where it ends, and whether it is writable.
  using Range = std::pair<std::uint64_t, std::pair<std::uint64_t, bool>>;

  /// Makes the regions that touch these bytes anew.
  void rebuild(std::uint64_t begin, std::uint64_t end) {
    std::vector<Region> old = space_.all_overlapping(begin, end - begin);
    std::erase_if(old, [](const Region& region) { return !region.is_adopted; });
    if (!old.empty()) {
      begin = std::min(begin, old.front().begin);
      end = std::max(end, old.back().end());
    }
    std::vector<Region> regions;
    for (auto range = ranges_.lower_bound({begin, {}}); range != ranges_.end() && range->first < end; ++range) {
      const auto [last, writable] = range->second;
      if (regions.empty() || regions.back().end() <= range->first) regions.push_back(region_at(range->first));
      Region& region = regions.back();
      region.size = std::max(region.size, last - region.begin);
      region.writable = region.writable || writable;
    }
    space_.replace(old, std::move(regions));
  }

  /// Its storage owns no bytes. It tells the checker when the same addresses become other memory.
  static Region region_at(std::uint64_t begin) {
    return {.begin = begin, .writable = false, .storage = std::make_shared<char>(), .is_adopted = true};
  }

  AddressSpace& space_;
  std::mutex mutex_;
  std::multiset<Range> ranges_;
};

}  // namespace gpux::detail::host
