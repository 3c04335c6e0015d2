// What the checkers keep beside each region of global memory that a launch touches.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <gpux/host/check/kernel/history.hpp>
#include <gpux/host/engine.hpp>
#include <gpux/host/kernel/explain_access.hpp>

namespace gpux::detail::host::check {

struct RegionShadow {
  RegionShadow(Region of_region, PagePool& pool) : region(std::move(of_region)), history(pool, region.size + 3) {}

  /// Words of the history are those of the memory, wherever the region begins.
  [[nodiscard]] std::uint64_t origin() const { return region.begin & ~std::uint64_t{3}; }

  /// By a plain store of this launch. The address may lie outside the region.
  bool was_written(std::uint64_t address) {
    if (address - region.begin >= region.size) return false;
    const std::uint64_t offset = address - origin();
    return (history.page_at(offset).touched[1][offset % Page::bytes / 64] >> offset % 64 & 1) != 0;
  }

  Region region;
  History history;
  std::array<std::optional<Culprit>, 4> first_touch{};  ///< In the order of `Page::touched`.
};

inline void append_ranges(std::uint64_t address, const Page::Bitmap& bitmap, std::vector<Footprint::Range>& ranges) {
  for (std::uint64_t bits : bitmap) {
    while (bits != 0) {
      const int first = std::countr_zero(bits);
      const std::uint64_t begin = address + static_cast<unsigned>(first);
      const std::uint64_t end = begin + static_cast<unsigned>(std::countr_one(bits >> first));
      if (ranges.empty() || ranges.back().end != begin) ranges.push_back({begin, end});
      ranges.back().end = end;
      bits &= bits + (std::uint64_t{1} << first);
    }
    address += 64;
  }
}

class GlobalShadow {
 public:
  PagePool& pool() { return pool_; }

  RegionShadow& of(const Region& region) { return regions_.try_emplace(region.begin, region, pool_).first->second; }

  void add_footprints(const Launch& launch, std::vector<Footprint>& footprints) {
    for (auto& entry : regions_) {
      RegionShadow& shadow = entry.second;
      Footprint footprint{.region = entry.first, .memory = memory_of(launch, shadow.region, entry.first)};
      const std::array uses{&footprint.read, &footprint.written, &footprint.shared_read, &footprint.shared_written};
      for (std::size_t i = 0; i < uses.size(); ++i) {
        if (!shadow.first_touch[i]) continue;
        uses[i]->first = party_of(launch, *shadow.first_touch[i]);
        shadow.history.for_each_page([&](std::uint64_t offset, const Page& page) {
          append_ranges(shadow.origin() + offset, page.touched[i], uses[i]->ranges);
        });
      }
      footprints.push_back(std::move(footprint));
    }
  }

 private:
  PagePool pool_;
  std::map<std::uint64_t, RegionShadow> regions_;  // Each keeps its bytes alive, so no other takes their address.
};

}  // namespace gpux::detail::host::check
