// Values of the form `base + per_column * tid.x + per_row * row`, which the interpreter tracks without expanding them.
#pragma once

#include <cstdint>

#include <gpux/host/interpreter/attributes.hpp>
#include <gpux/host/interpreter/thread_set.hpp>

namespace gpux::detail::host::interpreter {

/// Its arithmetic wraps, so it is right for any narrower type too.
struct Affine {
  Bits base = 0;
  Bits per_column = 0;
  Bits per_row = 0;

  [[nodiscard]] GPUX_DETAIL_INLINE bool is_uniform() const { return (per_column | per_row) == 0; }
  [[nodiscard]] GPUX_DETAIL_INLINE Bits at(unsigned column, unsigned row) const {
    return base + per_column * column + per_row * row;
  }

  GPUX_DETAIL_INLINE friend Affine operator+(const Affine& a, const Affine& b) {
    return {a.base + b.base, a.per_column + b.per_column, a.per_row + b.per_row};
  }
  GPUX_DETAIL_INLINE friend Affine operator*(const Affine& a, Bits factor) {
    return {a.base * factor, a.per_column * factor, a.per_row * factor};
  }
};

template <class T>
GPUX_DETAIL_INLINE Bits extend(Bits bits) {
  return static_cast<Bits>(static_cast<T>(bits));
}

/// An affine value within a box, as whole numbers.
struct Extent {
  bool is_exact = false;  ///< False if it wraps around its type in the box; the rest then means nothing.
  Affine value{};         ///< The same in the box, with no wrapping in 64 bits either.
  std::int64_t lowest = 0;
  std::int64_t highest = 0;
};

/// Reads `affine` as a `T`. Of 64-bit values, only those far from the type's ends count as exact.
template <class T>
GPUX_DETAIL_INLINE Extent extent_of(const Affine& affine, const Box& box) {
  constexpr bool is_signed = static_cast<T>(-1) < T{};
  constexpr int magnitude_bits = sizeof(T) == 8 ? 62 : static_cast<int>(sizeof(T)) * 8 - (is_signed ? 1 : 0);
  constexpr std::int64_t above = std::int64_t{1} << magnitude_bits;
  constexpr std::int64_t least = is_signed ? -above : 0;

  const Bits per_column = extend<std::int32_t>(affine.per_column);
  const Bits per_row = extend<std::int32_t>(affine.per_row);
  const auto corner = static_cast<std::int64_t>(extend<T>(affine.at(box.column, box.row)));
  if constexpr (sizeof(T) == 8) {
    if (per_column != affine.per_column || per_row != affine.per_row || corner < least || corner >= above) return {};
  }
  const auto across = static_cast<std::int64_t>(per_column * box.more_columns);
  const auto down = static_cast<std::int64_t>(per_row * box.more_rows);
  const std::int64_t lowest = corner + (across < 0 ? across : 0) + (down < 0 ? down : 0);
  const std::int64_t highest = corner + (across > 0 ? across : 0) + (down > 0 ? down : 0);
  const Bits base = static_cast<Bits>(corner) - per_column * box.column - per_row * box.row;
  return {lowest >= least && highest < above, {base, per_column, per_row}, lowest, highest};
}

}  // namespace gpux::detail::host::interpreter
