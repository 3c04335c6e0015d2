// Finds the free block that fits a size best, in constant time.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>

#include <boost/intrusive/list.hpp>

#include <gpux/core/backend/memory.hpp>

namespace gpux::detail {

/// What a block needs to be in a `FreeList`.
using FreeListHook = boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>>;

/// Blocks in bins by their `size`, 16 bins to a power of two, with a bit for each bin that has any. It owns none.
template <class Block>
class FreeList {
 public:
  void insert(Block& block) {
    const std::size_t bin = bin_of(block.size);
    bins_[bin].push_front(block);
    occupied_[bin / 64] |= std::uint64_t{1} << (bin % 64);
  }

  void erase(Block& block) {
    const std::size_t bin = bin_of(block.size);
    bins_[bin].erase(Bin::s_iterator_to(block));
    if (bins_[bin].empty()) occupied_[bin / 64] &= ~(std::uint64_t{1} << (bin % 64));
  }

  /// A block of at least `size`, and within a bin of the smallest such; null only if there is none.
  [[nodiscard]] Block* fit(std::size_t size) {
    const std::size_t own = bin_of(size);
    if (Block* block = best_in(bins_[own], size, short_look)) return block;
    if (const std::size_t above = occupied_from(own + 1); above != bin_count) return &bins_[above].front();
    return best_in(bins_[own], size, std::numeric_limits<std::size_t>::max());
  }

  /// A recent block of about `size` that `is_wanted`, or null.
  template <class Predicate>
  [[nodiscard]] Block* find(std::size_t size, Predicate is_wanted) {
    std::size_t looks = short_look;
    for (Block& block : bins_[bin_of(size)]) {
      if (is_wanted(block)) return &block;
      if (--looks == 0) break;
    }
    return nullptr;
  }

  /// `visit` may erase the block that it is given, and no other.
  template <class Visit>
  void for_each(Visit visit) {
    for (std::size_t bin = occupied_from(0); bin != bin_count; bin = occupied_from(bin + 1)) {
      for (auto next = bins_[bin].begin(); next != bins_[bin].end();) visit(*next++);
    }
  }

 private:
  using Bin = boost::intrusive::list<Block, boost::intrusive::constant_time_size<false>>;

  static constexpr unsigned fine_bits = 4;
  static constexpr std::size_t bin_count = 512;  // The last takes all from 8 TiB up.
  static constexpr std::size_t short_look = 16;

  static std::size_t bin_of(std::size_t size) {
    const std::size_t units = size / allocation_alignment;
    const auto shift = static_cast<std::size_t>(std::bit_width(units >> (fine_bits + 1)));
    return std::min((shift << fine_bits) + (units >> shift), bin_count - 1);
  }

  static Block* best_in(Bin& bin, std::size_t size, std::size_t looks) {
    Block* best = nullptr;
    for (Block& block : bin) {
      if (block.size == size) return &block;
      if (block.size > size && (best == nullptr || block.size < best->size)) best = &block;
      if (--looks == 0) break;
    }
    return best;
  }

  /// `bin_count` if there is none.
  [[nodiscard]] std::size_t occupied_from(std::size_t bin) const {
    for (; bin < bin_count; bin = (bin | 63U) + 1) {
      const std::uint64_t rest = occupied_[bin / 64] >> (bin % 64);
      if (rest != 0) return bin + static_cast<std::size_t>(std::countr_zero(rest));
    }
    return bin_count;
  }

  std::array<std::uint64_t, bin_count / 64> occupied_{};
  std::array<Bin, bin_count> bins_;
};

}  // namespace gpux::detail
