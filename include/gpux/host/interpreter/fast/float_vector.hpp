// The CPU's floating-point arithmetic on vectors of bits, out of reach of the compiler's floating-point options.
#pragma once

#include <cstdint>
#include <type_traits>

#include <gpux/host/interpreter/fast/vector.hpp>

namespace gpux::detail::host::interpreter::fast::floats {

/// Each is false if either side is NaN. The numbers are the x86's.
enum class Relation : std::uint8_t { equal = 0, ordered = 7, unequal = 12, less = 17, at_most = 18 };

template <class V>
using FloatsOf = Vector<std::conditional_t<lane_bits<V> == 32, float, double>, lanes_in<V>>;

template <class V>
inline constexpr LaneOf<V> sign_bit = LaneOf<V>{1} << (lane_bits<V> - 1);
template <class V>
inline constexpr auto infinity = static_cast<LaneOf<V>>(lane_bits<V> == 32 ? 0x7F80'0000 : 0x7FF0'0000'0000'0000);
template <class V>
inline constexpr auto one = static_cast<LaneOf<V>>(lane_bits<V> == 32 ? 0x3F80'0000 : 0x3FF0'0000'0000'0000);

#ifdef GPUX_DETAIL_AVX2

inline constexpr bool are_exact = true;
inline constexpr bool can_flush = true;

// NOLINTBEGIN(bugprone-branch-clone): it does not compare the text of asm statements

/// One instruction, in its form for f32 or for f64.
#define GPUX_DETAIL_FLOAT_ASM(mnemonic, operands, ...) \
  if constexpr (lane_bits<V> == 32) {                  \
    asm(mnemonic "ps " operands : __VA_ARGS__);        \
  } else {                                             \
    asm(mnemonic "pd " operands : __VA_ARGS__);        \
  }

template <class V>
GPUX_DETAIL_VECTOR_INLINE V add(V a, V b) {
  GPUX_DETAIL_FLOAT_ASM("vadd", "{%2, %1, %0|%0, %1, %2}", "=x"(a) : "x"(a), "x"(b))
  return a;
}

template <class V>
GPUX_DETAIL_VECTOR_INLINE V subtract(V a, V b) {
  GPUX_DETAIL_FLOAT_ASM("vsub", "{%2, %1, %0|%0, %1, %2}", "=x"(a) : "x"(a), "x"(b))
  return a;
}

template <class V>
GPUX_DETAIL_VECTOR_INLINE V multiply(V a, V b) {
  GPUX_DETAIL_FLOAT_ASM("vmul", "{%2, %1, %0|%0, %1, %2}", "=x"(a) : "x"(a), "x"(b))
  return a;
}

template <class V>
GPUX_DETAIL_VECTOR_INLINE V divide(V a, V b) {
  GPUX_DETAIL_FLOAT_ASM("vdiv", "{%2, %1, %0|%0, %1, %2}", "=x"(a) : "x"(a), "x"(b))
  return a;
}

template <class V>
GPUX_DETAIL_VECTOR_INLINE V multiply_add(V a, V b, V c) {
  GPUX_DETAIL_FLOAT_ASM("vfmadd231", "{%2, %1, %0|%0, %1, %2}", "+x"(c) : "x"(a), "x"(b))
  return c;
}

template <class V>
GPUX_DETAIL_VECTOR_INLINE V square_root(V a) {
  GPUX_DETAIL_FLOAT_ASM("vsqrt", "{%1, %0|%0, %1}", "=x"(a) : "x"(a))
  return a;
}

template <Relation relation, class V>
GPUX_DETAIL_VECTOR_INLINE V compare(V a, V b) {
  GPUX_DETAIL_FLOAT_ASM("vcmp", "{%3, %2, %1, %0|%0, %1, %2, %3}", "=x"(a) : "x"(a), "x"(b),
                        "i"(static_cast<int>(relation)))
  return a;
}

// NOLINTEND(bugprone-branch-clone)
#undef GPUX_DETAIL_FLOAT_ASM

#else

/// Under these options the compiler may approximate a division or drop a NaN, so floats take the general steps.
inline constexpr bool are_exact = __FINITE_MATH_ONLY__ == 0;
inline constexpr bool can_flush = false;

/// The barrier keeps the compiler from fusing or reordering operations.
template <class V>
GPUX_DETAIL_INLINE FloatsOf<V> read(V bits) {
  asm("" : "+m"(bits));
  return reinterpret_cast<FloatsOf<V>>(bits);
}

template <class V>
GPUX_DETAIL_INLINE V add(V a, V b) {
  return reinterpret_cast<V>(read(a) + read(b));
}

template <class V>
GPUX_DETAIL_INLINE V subtract(V a, V b) {
  return reinterpret_cast<V>(read(a) - read(b));
}

template <class V>
GPUX_DETAIL_INLINE V multiply(V a, V b) {
  return reinterpret_cast<V>(read(a) * read(b));
}

template <class V>
GPUX_DETAIL_INLINE V divide(V a, V b) {
  return reinterpret_cast<V>(read(a) / read(b));
}

template <class V>
GPUX_DETAIL_INLINE V multiply_add(V a, V b, V c) {
  const auto x = read(a);
  const auto y = read(b);
  auto sum = read(c);
  for (unsigned i = 0; i < lanes_in<V>; ++i) {
    if constexpr (lane_bits<V> == 32) {
      sum[i] = __builtin_fmaf(x[i], y[i], sum[i]);
    } else {
      sum[i] = __builtin_fma(x[i], y[i], sum[i]);
    }
  }
  return reinterpret_cast<V>(sum);
}

template <class V>
GPUX_DETAIL_INLINE V square_root(V a) {
  auto root = read(a);
  for (unsigned i = 0; i < lanes_in<V>; ++i) {
    if constexpr (lane_bits<V> == 32) {
      root[i] = __builtin_sqrtf(root[i]);
    } else {
      root[i] = __builtin_sqrt(root[i]);
    }
  }
  return reinterpret_cast<V>(root);
}

template <Relation relation, class V>
GPUX_DETAIL_INLINE V compare(V a, V b) {
  const auto x = read(a);
  const auto y = read(b);
  switch (relation) {
    case Relation::equal: return reinterpret_cast<V>(x == y);
    case Relation::ordered: return reinterpret_cast<V>((x <= y) | (y < x));
    case Relation::unequal: return reinterpret_cast<V>((x < y) | (y < x));
    case Relation::less: return reinterpret_cast<V>(x < y);
    case Relation::at_most: return reinterpret_cast<V>(x <= y);
  }
}

#endif

template <class V>
GPUX_DETAIL_VECTOR_INLINE V is_number(V a) {
  return compare<Relation::ordered>(a, a);
}

}  // namespace gpux::detail::host::interpreter::fast::floats
