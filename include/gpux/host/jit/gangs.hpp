// Deals a block's threads into gangs: the 32 lanes that compiled code runs at once.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include <gpux/host/ops/lane_set.hpp>
#include <gpux/host/ops/special_register.hpp>

namespace gpux::detail::host::jit {

using ops::all_lanes;
using ops::Bits;
using ops::LaneSet;
using ops::warp_size;

/// Gangs are boxes of one size where they can be, so that `%tid` has the same pattern in each. For most blocks those
/// boxes are the warps. For the others some lanes stay empty, unless the kernel can tell what its warps are.
class Gangs {
 public:
  struct Gang {
    std::uint32_t mask = 0;  ///< The lanes that hold a thread.
    std::array<std::uint16_t, warp_size> threads{};
    std::array<ops::Triple, warp_size> positions{};  ///< Those of empty lanes lie beyond the block.
  };

  enum class Kind : std::uint8_t { boxes, warps, single_threads };

  Gangs(const ops::Triple& extents, Kind kind) : extents_(extents) {
    deal_boxes(kind == Kind::single_threads ? ops::Triple{1, 1, 1} : best_box());
    if (kind == Kind::warps && !are_warps()) deal_warps();
  }

  [[nodiscard]] const ops::Triple& extents() const { return extents_; }
  [[nodiscard]] unsigned size() const { return static_cast<unsigned>(gangs_.size()); }
  [[nodiscard]] const Gang& operator[](unsigned gang) const { return gangs_[gang]; }

  /// So many lanes in a row have consecutive `%tid.x`, where that is worth knowing; else all are taken as one row.
  [[nodiscard]] unsigned row_width() const { return row_width_; }

  /// Whether all have the lanes of the first.
  [[nodiscard]] bool are_alike() const { return std::ranges::count(gangs_, gangs_[0].mask, &Gang::mask) == size(); }
  [[nodiscard]] bool are_single() const { return size() == thread_count() && gangs_[0].mask == 1; }
  [[nodiscard]] unsigned thread_count() const { return extents_[0] * extents_[1] * extents_[2]; }

 private:
  [[nodiscard]] ops::Triple boxes_along_axes(const ops::Triple& box) const {
    const auto count = [&](unsigned axis) { return (extents_[axis] + box[axis] - 1) / box[axis]; };
    return {count(0), count(1), count(2)};
  }

  /// The fewest gangs win, but long rows are worth some more.
  [[nodiscard]] ops::Triple best_box() const {
    std::pair<unsigned, ops::Triple> best{~0U, {}};
    for (std::uint32_t width = warp_size; width > 0; width /= 2) {
      for (std::uint32_t height = warp_size / width; height > 0; height /= 2) {
        const ops::Triple box{width, height, warp_size / width / height};
        const ops::Triple counts = boxes_along_axes(box);
        const unsigned cost = counts[0] * counts[1] * counts[2] * (13 - static_cast<unsigned>(std::bit_width(width)));
        if (cost < best.first) best = {cost, box};
      }
    }
    return best.second;
  }

  void deal_boxes(const ops::Triple& box) {
    const ops::Triple counts = boxes_along_axes(box);
    gangs_.resize(std::size_t{counts[0]} * counts[1] * counts[2]);
    const unsigned volume = box[0] * box[1] * box[2];
    row_width_ = box[0] >= 4 ? box[0] : warp_size;
    for (unsigned gang = 0; gang < size(); ++gang) {
      const ops::Triple corner = ops::position_in(counts, gang);
      for (unsigned lane = 0; lane < warp_size; ++lane) {
        ops::Triple position = ops::position_in(box, lane % volume);
        for (unsigned axis = 0; axis < 3; ++axis) position[axis] += corner[axis] * box[axis];
        place(gangs_[gang], lane, position);
      }
      if (volume == 1) gangs_[gang].mask = 1;
    }
  }

  void deal_warps() {
    gangs_.assign((thread_count() + warp_size - 1) / warp_size, {});
    row_width_ = warp_size;
    for (unsigned thread = 0; thread < size() * warp_size; ++thread)
      place(gangs_[thread / warp_size], thread % warp_size, ops::position_in(extents_, thread));
  }

  void place(Gang& gang, unsigned lane, const ops::Triple& position) const {
    const auto [x, y, z] = gang.positions[lane] = position;
    if (x >= extents_[0] || y >= extents_[1] || z >= extents_[2]) return;
    gang.mask |= 1U << lane;
    gang.threads[lane] = static_cast<std::uint16_t>(x + extents_[0] * (y + extents_[1] * z));
  }

  [[nodiscard]] bool are_warps() const {
    for (unsigned gang = 0; gang < size(); ++gang) {
      for (const unsigned lane : LaneSet{gangs_[gang].mask}) {
        if (gangs_[gang].threads[lane] != gang * warp_size + lane) return false;
      }
    }
    return true;
  }

  ops::Triple extents_;
  std::vector<Gang> gangs_;
  unsigned row_width_ = warp_size;
};

}  // namespace gpux::detail::host::jit
