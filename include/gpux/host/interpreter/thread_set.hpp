// Sets of a block's threads, and the shapes in which the fast paths want to see them.
#pragma once

#include <cstdint>
#include <vector>

#include <gpux/core/unroll.hpp>
#include <gpux/host/interpreter/attributes.hpp>
#include <gpux/host/kernel/limits.hpp>
#include <gpux/host/ops/lane_set.hpp>
#include <gpux/host/ops/special_register.hpp>

namespace gpux::detail::host::interpreter {

using ops::all_lanes;
using ops::Bits;
using ops::LaneSet;
using ops::warp_size;

/// A block seen as rows of `tid.x`.
struct Shape {
  explicit Shape(const ops::Triple& extents)
      : width(extents[0]), rows(extents[1] * extents[2]), threads(width * rows), warps((threads + 31) / warp_size) {}

  unsigned width;
  unsigned rows;
  unsigned threads;
  unsigned warps;
};

/// A `std::span` that costs nothing in a debug build.
template <class T>
struct Slice {
  const T* first;
  const T* last;

  [[nodiscard]] GPUX_DETAIL_INLINE const T* begin() const { return first; }
  [[nodiscard]] GPUX_DETAIL_INLINE const T* end() const { return last; }
};

/// A bit for each thread, a word for each warp.
struct Mask {
  using Part [[gnu::vector_size(16), gnu::may_alias]] = std::uint32_t;
  static constexpr unsigned part_count = most_warps / 4;

  Part parts[part_count];  // NOLINT(modernize-avoid-c-arrays): see GPUX_DETAIL_HOT

  GPUX_DETAIL_INLINE std::uint32_t& operator[](unsigned warp) { return reinterpret_cast<std::uint32_t*>(parts)[warp]; }
  GPUX_DETAIL_INLINE std::uint32_t operator[](unsigned warp) const {
    return reinterpret_cast<const std::uint32_t*>(parts)[warp];
  }

  static Mask whole(const Shape& shape) {
    Mask mask{};
    for (unsigned warp = 0; warp < shape.warps; ++warp) mask[warp] = all_lanes;
    mask[shape.warps - 1] >>= shape.warps * warp_size - shape.threads;
    return mask;
  }

  [[nodiscard]] GPUX_DETAIL_INLINE bool any() const {
    const Part all = parts[0] | parts[1] | parts[2] | parts[3] | parts[4] | parts[5] | parts[6] | parts[7];
    return (all[0] | all[1] | all[2] | all[3]) != 0;
  }

  GPUX_DETAIL_INLINE friend Mask operator&(const Mask& a, const Mask& b) { return combine<0>(a, b); }
  GPUX_DETAIL_INLINE friend Mask operator|(const Mask& a, const Mask& b) { return combine<1>(a, b); }
  GPUX_DETAIL_INLINE friend Mask without(const Mask& a, const Mask& b) { return combine<2>(a, b); }

 private:
  template <int operation>
  GPUX_DETAIL_INLINE static Mask combine(const Mask& a, const Mask& b) {
    Mask result;
    GPUX_DETAIL_UNROLL(8)
    for (unsigned i = 0; i < part_count; ++i) {
      result.parts[i] =
          operation == 1 ? a.parts[i] | b.parts[i] : a.parts[i] & (operation == 0 ? b.parts[i] : ~b.parts[i]);
    }
    return result;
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
    unsigned count = 0;
    for (unsigned warp = 0, end = shape_.warps; warp < end; ++warp) {
      warps_[count] = static_cast<std::uint8_t>(warp);
      count += mask[warp] != 0 ? 1U : 0U;
    }
    warp_count_ = count;
    const unsigned first_warp = warps_[0];
    const unsigned last_warp = warps_[count - 1];
    first_ = first_warp * warp_size + static_cast<unsigned>(__builtin_ctz(mask[first_warp]));
    end_ = (last_warp + 1) * warp_size - static_cast<unsigned>(__builtin_clz(mask[last_warp]));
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
  /// Those with a thread in the set.
  [[nodiscard]] GPUX_DETAIL_INLINE Slice<std::uint8_t> warps() const { return {warps_, warps_ + warp_count_}; }
  [[nodiscard]] GPUX_DETAIL_INLINE unsigned first() const { return first_; }
  [[nodiscard]] GPUX_DETAIL_INLINE const Box& box() const { return box_; }

  [[nodiscard]] GPUX_DETAIL_INLINE Slice<Run> runs() const {
    if (runs_begin_ == nullptr) find_runs();
    return {runs_begin_, runs_end_};
  }

  /// Whether it fills its box.
  [[nodiscard]] GPUX_DETAIL_INLINE bool is_rectangle() const {
    if (runs_begin_ == nullptr) find_runs();
    return is_rectangle_;
  }

  /// In ascending order, until `visit` returns false. Tells whether it never did.
  template <class Visit>
  GPUX_DETAIL_INLINE bool all_of(Visit visit) const {
    for (const unsigned warp : warps()) {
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

  [[gnu::noinline]] GPUX_DETAIL_HOT void find_runs() const {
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
    is_rectangle_ = run - runs_begin_ == box_.more_rows + 1;
    for (const Run& other : Slice<Run>{runs_begin_, run}) is_rectangle_ &= other.count == box_.more_columns + 1;
  }

  Shape shape_;
  Mask mask_{};
  std::uint8_t warps_[most_warps]{};  // NOLINT(modernize-avoid-c-arrays): see GPUX_DETAIL_HOT
  unsigned warp_count_ = 0;
  unsigned first_ = 0;
  unsigned end_ = 0;
  Box box_;
  mutable std::vector<Run> runs_;
  mutable const Run* runs_begin_ = nullptr;
  mutable const Run* runs_end_ = nullptr;
  mutable bool is_rectangle_ = false;
};

}  // namespace gpux::detail::host::interpreter
