// When an integer instruction on affine values has an affine result, and what it is.
#pragma once

#include <cstdint>

#include <gpux/host/interpreter/affine.hpp>
#include <gpux/host/interpreter/fast/elementwise.hpp>

namespace gpux::detail::host::interpreter::fast::rules {

inline constexpr Bits minus_one = ~Bits{0};

GPUX_DETAIL_INLINE bool same(const AffineSources& in, Affine& result) {
  result = in.a;
  return true;
}

GPUX_DETAIL_INLINE bool add(const AffineSources& in, Affine& result) {
  result = in.a + in.b;
  return true;
}

GPUX_DETAIL_INLINE bool subtract(const AffineSources& in, Affine& result) {
  result = in.a + in.b * minus_one;
  return true;
}

GPUX_DETAIL_INLINE bool negate(const AffineSources& in, Affine& result) {
  result = in.a * minus_one;
  return true;
}

GPUX_DETAIL_INLINE bool complement(const AffineSources& in, Affine& result) {
  result = in.a * minus_one + Affine{minus_one};
  return true;
}

GPUX_DETAIL_INLINE bool multiply(const AffineSources& in, Affine& result) {
  result = in.b.is_uniform() ? in.a * in.b.base : in.b * in.a.base;
  return in.a.is_uniform() || in.b.is_uniform();
}

GPUX_DETAIL_INLINE bool multiply_add(const AffineSources& in, Affine& result) {
  const bool is_affine = multiply(in, result);
  result = result + in.c;
  return is_affine;
}

GPUX_DETAIL_INLINE bool shift_left(const AffineSources& in, Affine& result) {
  const Bits amount = extend<std::uint32_t>(in.b.base);
  result = in.a * (amount < 64 ? Bits{1} << amount : 0);
  return in.b.is_uniform();
}

/// Extending a `T` is affine unless it wraps around among the active threads.
template <class T>
GPUX_DETAIL_INLINE bool widen(const Affine& value, const Box& box, Affine& result) {
  if (value.is_uniform()) {
    result = {extend<T>(value.base), 0, 0};
    return true;
  }
  const Extent extent = extent_of<T>(value, box);
  result = extent.value;
  return extent.is_exact;
}

template <class T>
GPUX_DETAIL_INLINE bool extend_from(const AffineSources& in, Affine& result) {
  return widen<T>(in.a, in.box, result);
}

template <class T>
GPUX_DETAIL_INLINE bool multiply_wide(const AffineSources& in, Affine& result) {
  Affine a;
  Affine b;
  return widen<T>(in.a, in.box, a) && widen<T>(in.b, in.box, b) && multiply({in.box, a, b, in.c}, result);
}

template <class T>
GPUX_DETAIL_INLINE bool multiply_add_wide(const AffineSources& in, Affine& result) {
  const bool is_affine = multiply_wide<T>(in, result);
  result = result + in.c;
  return is_affine;
}

/// The bits in which a value may differ among the active threads, and the others' values.
struct KnownBits {
  Bits changing;
  Bits fixed;
};

template <class T>
GPUX_DETAIL_INLINE KnownBits known_bits(const Affine& value, const Box& box) {
  const Bits steps = value.per_column | value.per_row;
  Bits changing = steps == 0 ? 0 : minus_one << __builtin_ctzll(steps);
  if (const Extent extent = extent_of<T>(value, box); extent.is_exact) {
    const auto differing = static_cast<Bits>(extent.lowest ^ extent.highest);
    changing &= differing == 0 ? 0 : minus_one >> __builtin_clzll(differing);
  }
  changing = extend<T>(changing);
  return {changing, extend<T>(value.at(box.column, box.row)) & ~changing};
}

/// Compilers write `or` for a sum without carries.
template <class T>
GPUX_DETAIL_INLINE bool either(const AffineSources& in, Affine& result) {
  const KnownBits a = known_bits<T>(in.a, in.box);
  const KnownBits b = known_bits<T>(in.b, in.box);
  result = in.a + in.b;
  return ((a.changing | a.fixed) & (b.changing | b.fixed)) == 0;
}

/// A mask that keeps all the bits that change, or none of them.
template <class T>
GPUX_DETAIL_INLINE bool both(const AffineSources& in, Affine& result) {
  if (!in.b.is_uniform()) return false;
  const KnownBits a = known_bits<T>(in.a, in.box);
  const Bits kept = a.changing & in.b.base;
  result = kept == 0 ? Affine{a.fixed & in.b.base} : in.a + Affine{0 - (a.fixed & ~in.b.base)};
  return kept == 0 || kept == a.changing;
}

}  // namespace gpux::detail::host::interpreter::fast::rules
