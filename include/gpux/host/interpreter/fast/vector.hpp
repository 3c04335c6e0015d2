// The vectors that the fast paths compute with. They hold integers; `float_vector.hpp` reads those as floats.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <gpux/host/interpreter/attributes.hpp>

// On the x86 the fast paths need AVX2, whatever the user's flags, and a CPU without it takes the general steps.
// GPUX_DETAIL_PORTABLE selects what other CPUs get, so that it can be tested there.
#if defined(__x86_64__) && !defined(GPUX_DETAIL_PORTABLE)
#define GPUX_DETAIL_AVX2
#define GPUX_DETAIL_TARGET [[gnu::target("avx2,fma")]]
#else
#define GPUX_DETAIL_TARGET
#endif

// In this order: g++ 13 forgets a target when `optimize` follows it.
#define GPUX_DETAIL_VECTOR GPUX_DETAIL_HOT GPUX_DETAIL_TARGET
#define GPUX_DETAIL_VECTOR_INLINE GPUX_DETAIL_TARGET GPUX_DETAIL_INLINE

namespace gpux::detail::host::interpreter::fast {

inline bool cpu_has_vectors() {
#ifdef GPUX_DETAIL_AVX2
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

template <class T, unsigned count>
struct VectorOf {
  using Type [[gnu::vector_size(sizeof(T) * count)]] = T;
};

template <class T, unsigned count = 32 / sizeof(T)>
using Vector = typename VectorOf<T, count>::Type;

using Narrow = Vector<std::uint32_t>;
using Wide = Vector<std::uint64_t>;
using HalfNarrow = Vector<std::uint32_t, 4>;  ///< As many lanes as a `Wide`.

template <class V>
using LaneOf = std::remove_cvref_t<decltype(std::declval<V>()[0])>;

template <class V>
inline constexpr unsigned lanes_in = sizeof(V) / sizeof(LaneOf<V>);

template <class V>
inline constexpr unsigned lane_bits = 8 * sizeof(LaneOf<V>);

/// The slots and the vectors in which a `T` lives.
template <class T>
using LaneFor = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
template <class T>
using VectorFor = Vector<LaneFor<T>>;

template <class V>
GPUX_DETAIL_VECTOR_INLINE V load(const void* from) {
  V vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class V>
GPUX_DETAIL_VECTOR_INLINE void store(void* to, V vector) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

template <class V>
GPUX_DETAIL_VECTOR_INLINE V splat(std::uint64_t value) {
  return V{} + static_cast<LaneOf<V>>(value);
}

template <class V>
GPUX_DETAIL_VECTOR_INLINE auto as_signed(V vector) {
  return reinterpret_cast<Vector<std::make_signed_t<LaneOf<V>>, lanes_in<V>>>(vector);
}

/// All ones in the lanes whose top bit is set.
template <class V>
GPUX_DETAIL_VECTOR_INLINE V spread_sign(V vector) {
  return reinterpret_cast<V>(as_signed(vector) < 0);
}

/// Chooses by the top bit of each lane of `by`.
template <class V>
GPUX_DETAIL_VECTOR_INLINE V choose(V by, V if_set, V if_clear) {
#ifdef GPUX_DETAIL_AVX2
  V result;
  if constexpr (lane_bits<V> == 32) {  // NOLINT(bugprone-branch-clone): their texts differ
    asm("vblendvps {%1, %2, %3, %0|%0, %3, %2, %1}" : "=x"(result) : "x"(by), "x"(if_set), "x"(if_clear));
  } else {
    asm("vblendvpd {%1, %2, %3, %0|%0, %3, %2, %1}" : "=x"(result) : "x"(by), "x"(if_set), "x"(if_clear));
  }
  return result;
#else
  return (spread_sign(by) & if_set) | (~spread_sign(by) & if_clear);
#endif
}

/// Bit `i` is the top bit of lane `i`.
template <class V>
GPUX_DETAIL_VECTOR_INLINE std::uint32_t top_bits(V vector) {
  std::uint32_t bits = 0;
#ifdef GPUX_DETAIL_AVX2
  if constexpr (lane_bits<V> == 32) {  // NOLINT(bugprone-branch-clone): their texts differ
    asm("vmovmskps {%1, %0|%0, %1}" : "=r"(bits) : "x"(vector));
  } else {
    asm("vmovmskpd {%1, %0|%0, %1}" : "=r"(bits) : "x"(vector));
  }
#else
  for (unsigned i = 0; i < lanes_in<V>; ++i) bits |= static_cast<std::uint32_t>(vector[i] >> (lane_bits<V> - 1)) << i;
#endif
  return bits;
}

/// The top bit of lane `i` is bit `first + i`.
template <class V>
GPUX_DETAIL_VECTOR_INLINE V from_bits(std::uint32_t bits, unsigned first) {
  constexpr LaneOf<V> top = lane_bits<V> - 1;
  if constexpr (lanes_in<V> == 8) {
    return splat<V>(bits) << (top - first - V{0, 1, 2, 3, 4, 5, 6, 7});
  } else {
    return splat<V>(bits) << (top - first - V{0, 1, 2, 3});
  }
}

/// Reads the low bits of each lane as a `T`, and extends that over the lane.
template <class T, class V>
GPUX_DETAIL_VECTOR_INLINE V extend_lanes(V vector) {
  constexpr unsigned spare = lane_bits<V> - 8 * sizeof(T);
  if constexpr (std::is_signed_v<T>) {
    return reinterpret_cast<V>(as_signed(vector << spare) >> spare);
  } else {
    return vector & (~V{} >> spare);
  }
}

}  // namespace gpux::detail::host::interpreter::fast
