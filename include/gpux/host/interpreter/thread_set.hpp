// Sets of a block's threads, and the shapes in which the fast paths want to see them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <gpux/host/interpreter/attributes.hpp>
#include <gpux/host/kernel/limits.hpp>
#include <gpux/host/ops/lane_set.hpp>
#include <gpux/host/ops/special_register.hpp>

namespace gpux::detail::host::interpreter {

using ops::Bits;
using ops::LaneSet;
using ops::warp_size;

inline constexpr std::uint32_t all_lanes = ~0U;

/// A block seen as rows of `tid.x`.
struct Shape {
  explicit Shape(const ops::Triple& extents)
      : width(extents[0]), rows(extents[1] * extents[2]), threads(width * rows), warps((threads + 31) / warp_size) {}

  unsigned width;
  unsigned rows;
  unsigned threads;
  unsigned warps;
};

/// A bit for each thread, a word for each warp.
struct Mask {
  std::uint32_t words[most_warps]{};  // NOLINT(modernize-avoid-c-arrays): see GPUX_DETAIL_HOT

  GPUX_DETAIL_INLINE std::uint32_t& operator[](unsigned warp) { return words[warp]; }
  GPUX_DETAIL_INLINE std::uint32_t operator[](unsigned warp) const { return words[warp]; }

  static Mask whole(const Shape& shape) {
    Mask mask;
    for (unsigned warp = 0; warp < shape.warps; ++warp) mask[warp] = all_lanes;
    mask[shape.warps - 1] >>= shape.warps * warp_size - shape.threads;
    return mask;
  }
};

/// The smallest rectangle around some threads: a corner, and how far the opposite one lies from it.
struct Box {
  unsigned column = 0;
  unsigned row = 0;
  unsigned more_columns = 0;
  unsigned more_rows = 0;
};

/// Consecutive threads of one row.
struct Run {
  unsigned first;
  unsigned count;
  unsigned column;
  unsigned row;
};

/// A mask that is not empty, with what follows from it.
class ThreadSet {
 public:
  ThreadSet(const Shape& shape, const Mask& mask) : shape_(shape) { assign(mask); }

  GPUX_DETAIL_HOT void assign(const Mask& mask) {
    mask_ = mask;
    for (first_warp_ = 0; mask_[first_warp_] == 0;) ++first_warp_;
    for (end_warp_ = shape_.warps; mask_[end_warp_ - 1] == 0;) --end_warp_;
    first_ = first_warp_ * warp_size + static_cast<unsigned>(__builtin_ctz(mask_[first_warp_]));
    end_ = end_warp_ * warp_size - static_cast<unsigned>(__builtin_clz(mask_[end_warp_ - 1]));
    box_ = {.column = first_, .more_columns = end_ - 1 - first_};
    if (shape_.rows > 1) {
      box_.row = first_ / shape_.width;
      box_.column = first_ % shape_.width;
      box_.more_rows = (end_ - 1) / shape_.width - box_.row;
      if (box_.more_rows > 0) box_ = {0, box_.row, shape_.width - 1, box_.more_rows};
    }
    runs_begin_ = runs_end_ = nullptr;
  }

  [[nodiscard]] GPUX_DETAIL_INLINE const Mask& mask() const { return mask_; }
  [[nodiscard]] GPUX_DETAIL_INLINE unsigned first_warp() const { return first_warp_; }
  [[nodiscard]] GPUX_DETAIL_INLINE unsigned end_warp() const { return end_warp_; }
  [[nodiscard]] GPUX_DETAIL_INLINE unsigned first() const { return first_; }
  [[nodiscard]] GPUX_DETAIL_INLINE const Box& box() const { return box_; }

  struct Runs {
    const Run* first;
    const Run* last;
    [[nodiscard]] GPUX_DETAIL_INLINE const Run* begin() const { return first; }
    [[nodiscard]] GPUX_DETAIL_INLINE const Run* end() const { return last; }
  };

  [[nodiscard]] GPUX_DETAIL_INLINE Runs runs() const {
    if (runs_begin_ == nullptr) find_runs();
    return {runs_begin_, runs_end_};
  }

  /// In ascending order, until `visit` returns false. Tells whether it never did.
  template <class Visit>
  GPUX_DETAIL_INLINE bool all_of(Visit visit) const {
    for (unsigned warp = first_warp_; warp < end_warp_; ++warp) {
      for (const unsigned lane : LaneSet{mask_[warp]}) {
        if (!visit(warp * warp_size + lane)) return false;
      }
    }
    return true;
  }

  template <class Visit>
  GPUX_DETAIL_INLINE void for_each(Visit visit) const {
    all_of([&](unsigned thread) { return visit(thread), true; });
  }

 private:
  /// The first thread from `thread` on whose bit, after `flip`, is set; at most `end_`.
  [[nodiscard]] GPUX_DETAIL_INLINE unsigned next(unsigned thread, std::uint32_t flip) const {
    for (; thread < end_; thread = (thread | (warp_size - 1)) + 1) {
      const std::uint32_t rest = (mask_[thread / warp_size] ^ flip) >> (thread % warp_size);
      if (rest != 0) return thread + static_cast<unsigned>(__builtin_ctz(rest));
    }
    return end_;
  }

  GPUX_DETAIL_HOT void find_runs() const {
    if (runs_.empty()) runs_.resize(shape_.threads / 2 + shape_.rows + 1);
    Run* run = runs_.data();
    runs_begin_ = run;
    unsigned row = box_.row;
    for (unsigned thread = first_; thread < end_; thread = next(thread, 0)) {
      for (const unsigned gap = next(thread, all_lanes); thread < gap; thread += run++->count) {
        while (thread >= (row + 1) * shape_.width) ++row;
        const unsigned row_end = (row + 1) * shape_.width;
        *run = {thread, (gap < row_end ? gap : row_end) - thread, thread - row * shape_.width, row};
      }
    }
    runs_end_ = run;
  }

  Shape shape_;
  Mask mask_;
  unsigned first_warp_ = 0;
  unsigned end_warp_ = 0;
  unsigned first_ = 0;
  unsigned end_ = 0;
  Box box_;
  mutable std::vector<Run> runs_;
  mutable const Run* runs_begin_ = nullptr;
  mutable const Run* runs_end_ = nullptr;
};

}  // namespace gpux::detail::host::interpreter
