// Finds a free block that fits a size well, without a search of them all.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>

#include <boost/intrusive/list.hpp>

#include <gpux/core/backend/memory.hpp>

namespace gpux::detail {

/// What a block needs to be in a `FreeList`.
struct FreeListHook : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
  std::size_t bin = 0;
};

/// Blocks in bins by their `size`, 16 bins to a power of two, with a bit for each bin that has any. It owns none.
template <class Block>
class FreeList {
 public:
  void insert(Block& block) {
    const std::size_t bin = block.bin = bin_of(block.size);
    bins_[bin].push_front(block);
    occupied_[bin / 64] |= std::uint64_t{1} << (bin % 64);
    occupied_words_ |= 1U << (bin / 64);
  }

  void erase(Block& block) {
    const std::size_t bin = block.bin;
    bins_[bin].erase(Bin::s_iterator_to(block));
    if (!bins_[bin].empty()) return;
    occupied_[bin / 64] &= ~(std::uint64_t{1} << (bin % 64));
    if (occupied_[bin / 64] == 0) occupied_words_ &= ~(1U << (bin / 64));
  }

  /// A block of just `size`, or else the lowest of the few smallest that are larger; null only if there is none. Best
  /// fit alone would scatter buffers that live long over the whole heap.
  [[nodiscard]] Block* fit(std::size_t size) {
    Block* lowest = nullptr;
    std::size_t wanted = candidates;
    for (std::size_t bin = occupied_from(bin_of(size)); bin != bin_count; bin = occupied_from(bin + 1)) {
      std::size_t looks = short_look;  // Only the first bin can have blocks that are too small.
      for (Block& block : bins_[bin]) {
        if (--looks == 0) break;
        if (block.size == size) return &block;
        if (block.size < size) continue;
        if (lowest == nullptr || std::less()(block.address, lowest->address)) lowest = &block;
        if (--wanted == 0) return lowest;
      }
    }
    if (lowest != nullptr) return lowest;
    Bin& own = bins_[bin_of(size)];
    const auto last_hope = std::ranges::find_if(own, [size](const Block& block) { return block.size >= size; });
    return last_hope == own.end() ? nullptr : &*last_hope;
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
  static constexpr std::size_t candidates = 4;

  static std::size_t bin_of(std::size_t size) {
    const std::size_t units = size / allocation_alignment;
    const auto shift = static_cast<std::size_t>(std::bit_width(units >> (fine_bits + 1)));
    return std::min((shift << fine_bits) + (units >> shift), bin_count - 1);
  }

  /// `bin_count` if there is none.
  [[nodiscard]] std::size_t occupied_from(std::size_t bin) const {
    if (bin == bin_count) return bin_count;
    const std::uint64_t rest = occupied_[bin / 64] >> (bin % 64);
    if (rest != 0) return bin + static_cast<std::size_t>(std::countr_zero(rest));
    const unsigned later = occupied_words_ >> (bin / 64) >> 1U;
    if (later == 0) return bin_count;
    const std::size_t word = (bin / 64) + 1 + static_cast<std::size_t>(std::countr_zero(later));
    return (word * 64) + static_cast<std::size_t>(std::countr_zero(occupied_[word]));
  }

  unsigned occupied_words_ = 0;
  std::array<std::uint64_t, bin_count / 64> occupied_{};
  std::array<Bin, bin_count> bins_;
};

}  // namespace gpux::detail
