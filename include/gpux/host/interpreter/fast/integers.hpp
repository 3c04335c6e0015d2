// Fast paths for integer arithmetic, logic, shifts and conversions.
#pragma once

#include <cstdint>
#include <type_traits>

#include <gpux/host/interpreter/fast/affine_rules.hpp>
#include <gpux/host/interpreter/fast/elementwise.hpp>
#include <gpux/host/interpreter/fast/match.hpp>
#include <gpux/host/ops/bitwise.hpp>
#include <gpux/host/ops/integer.hpp>

namespace gpux::detail::host::interpreter::fast::integers {

// clang-format off
template <class V> GPUX_DETAIL_VECTOR_INLINE V same(V a) { return a; }
template <class V> GPUX_DETAIL_VECTOR_INLINE V add(V a, V b) { return a + b; }
template <class V> GPUX_DETAIL_VECTOR_INLINE V subtract(V a, V b) { return a - b; }
template <class V> GPUX_DETAIL_VECTOR_INLINE V negate(V a) { return -a; }
template <class V> GPUX_DETAIL_VECTOR_INLINE V multiply(V a, V b) { return a * b; }
template <class V> GPUX_DETAIL_VECTOR_INLINE V multiply_add(V a, V b, V c) { return a * b + c; }
template <class V> GPUX_DETAIL_VECTOR_INLINE V both(V a, V b) { return a & b; }
template <class V> GPUX_DETAIL_VECTOR_INLINE V either(V a, V b) { return a | b; }
template <class V> GPUX_DETAIL_VECTOR_INLINE V differ(V a, V b) { return a ^ b; }
template <class V> GPUX_DETAIL_VECTOR_INLINE V complement(V a) { return ~a; }
// clang-format on

template <class T, class V = VectorFor<T>>
GPUX_DETAIL_VECTOR_INLINE V equal(V a, V b) {
  return reinterpret_cast<V>(extend_lanes<std::make_unsigned_t<T>>(a ^ b) == 0);
}

template <class T, class V = VectorFor<T>>
GPUX_DETAIL_VECTOR_INLINE V less(V a, V b) {
  if constexpr (std::is_signed_v<T>) {
    return reinterpret_cast<V>(as_signed(extend_lanes<T>(a)) < as_signed(extend_lanes<T>(b)));
  } else {
    return reinterpret_cast<V>(extend_lanes<T>(a) < extend_lanes<T>(b));
  }
}

template <class T, bool larger>
GPUX_DETAIL_VECTOR_INLINE Narrow extreme(Narrow a, Narrow b) {
  return larger ? choose(less<T>(a, b), b, a) : choose(less<T>(a, b), a, b);
}

/// A shift's amount has 32 bits, whatever it shifts.
template <class V>
using Amounts = Vector<std::uint32_t, lanes_in<V>>;

template <class V>
GPUX_DETAIL_VECTOR_INLINE V shift_left(V a, Amounts<V> amounts) {
  const V by = __builtin_convertvector(amounts, V);
  return (a << (by & (lane_bits<V> - 1))) & reinterpret_cast<V>(by < lane_bits<V>);
}

template <class T, class V = VectorFor<T>>
GPUX_DETAIL_VECTOR_INLINE V shift_right(V a, Amounts<V> amounts) {
  const V by = __builtin_convertvector(amounts, V);
  const V value = extend_lanes<T>(a);
  const V fill = std::is_signed_v<T> ? spread_sign(value) : V{};
  return (((value ^ fill) >> (by & (lane_bits<V> - 1))) & reinterpret_cast<V>(by < lane_bits<V>)) ^ fill;
}

/// `shf` with `.wrap`, as rotations use it.
template <bool left>
GPUX_DETAIL_VECTOR_INLINE Narrow funnel_shift(Narrow low, Narrow high, Narrow amounts) {
  const Narrow by = amounts & 31;
  return left ? high << by | low >> 1 >> (31 - by) : low >> by | high << 1 << (31 - by);
}

template <class T>
GPUX_DETAIL_VECTOR_INLINE Wide widen(HalfNarrow a) {
  if constexpr (std::is_signed_v<T>) {
    return __builtin_convertvector(as_signed(extend_lanes<T>(a)), Wide);
  } else {
    return __builtin_convertvector(extend_lanes<T>(a), Wide);
  }
}

GPUX_DETAIL_VECTOR_INLINE HalfNarrow truncate(Wide a) { return __builtin_convertvector(a, HalfNarrow); }

template <class T>
GPUX_DETAIL_VECTOR_INLINE Narrow multiply_halves(Narrow a, Narrow b) {
  return extend_lanes<T>(a) * extend_lanes<T>(b);
}

template <class T>
GPUX_DETAIL_VECTOR_INLINE Wide multiply_wide(HalfNarrow a, HalfNarrow b) {
  return widen<T>(a) * widen<T>(b);
}

template <class T>
GPUX_DETAIL_VECTOR_INLINE Wide multiply_add_wide(HalfNarrow a, HalfNarrow b, Wide c) {
  return multiply_wide<T>(a, b) + c;
}

template <class T>
GPUX_DETAIL_VECTOR_INLINE HalfNarrow multiply_high(HalfNarrow a, HalfNarrow b) {
  return truncate(multiply_wide<T>(a, b) >> 32);
}

/// For what the CPU has no vector instruction: the definition itself, without the general step's overhead.
template <class T, auto definition, class V = VectorFor<T>>
[[gnu::noinline]] GPUX_DETAIL_VECTOR V lane_by_lane(V a, V b) {
  for (unsigned i = 0; i < lanes_in<V>; ++i)
    a[i] = static_cast<LaneOf<V>>(definition(static_cast<T>(a[i]), static_cast<T>(b[i])));
  return a;
}

/// Those whose low bits depend on no higher ones, so that signs and widths within a lane do not matter.
template <class V>
Method select_modular(const Step& step) {
  using Lane = LaneOf<V>;
  if (!has_only(step, {".lo"_mod})) return {};
  switch (step.instruction->opcode) {
    case "add"_op: return with_rule<add<V>, rules::add>;
    case "sub"_op: return with_rule<subtract<V>, rules::subtract>;
    case "neg"_op: return with_rule<negate<V>, rules::negate>;
    case "mul"_op: return with_rule<multiply<V>, rules::multiply>;
    case "mad"_op: return with_rule<multiply_add<V>, rules::multiply_add>;
    case "and"_op: return with_rule<both<V>, rules::both<Lane>>;
    case "or"_op: return with_rule<either<V>, rules::either<Lane>>;
    case "xor"_op: return {loop<differ<V>>};
    case "not"_op: return with_rule<complement<V>, rules::complement>;
    case "shl"_op: return with_rule<shift_left<V>, rules::shift_left>;
    default: return {};
  }
}

/// Those that only 32-bit types have a fast path for.
template <class T>
Method select_for_words(const Step& step) {
  const ptx::Instruction& instruction = *step.instruction;
  switch (instruction.opcode) {
    case "mul"_op:
      if (instruction.has(".hi"_mod)) return {loop<multiply_high<T>>};
      return instruction.has(".wide"_mod) ? with_rule<multiply_wide<T>, rules::multiply_wide<T>> : Method{};
    case "mad"_op:
      return instruction.has(".wide"_mod) ? with_rule<multiply_add_wide<T>, rules::multiply_add_wide<T>> : Method{};
    case "min"_op: return has_only(step, {}) ? Method{loop<extreme<T, false>>} : Method{};
    case "max"_op: return has_only(step, {}) ? Method{loop<extreme<T, true>>} : Method{};
    case "shf"_op:
      if (!instruction.has(".wrap"_mod)) return {};
      return {instruction.has(".l"_mod) ? loop<funnel_shift<true>> : loop<funnel_shift<false>>};
    default: return {};
  }
}

template <class T>
Method select_typed(const Step& step) {
  const ptx::Opcode opcode = step.instruction->opcode;
  if (opcode == "shr"_op) return {loop<shift_right<T>>};
  if constexpr (sizeof(T) == 2) {
    if (opcode == "mul"_op && step.instruction->has(".wide"_mod))
      return with_rule<multiply_halves<T>, rules::multiply_wide<T>>;
  } else {
    if (opcode == "div"_op) return {loop<lane_by_lane<T, ops::integer::divide<T>>>};
    if (opcode == "rem"_op) return {loop<lane_by_lane<T, ops::integer::remainder<T>>>};
  }
  if constexpr (sizeof(T) == 4) {
    if (const Method method = select_for_words<T>(step); method.loop != nullptr) return method;
  }
  return select_modular<VectorFor<T>>(step);
}

inline Method select_arithmetic(const Step& step) {
  if (!is_plain(step, step.in.size())) return {};
  return by_integer_type(step.instruction->type(), [&]<class T>(T) { return select_typed<T>(step); });
}

inline Method select_move(const Step& step) {
  if (!is_plain(step, 1) || step.in[0].width != step.out[0].width) return {};
  return step.out[0].width == Width::wide ? with_rule<same<Wide>, rules::same> : with_rule<same<Narrow>, rules::same>;
}

template <class T>
inline constexpr Method extend_in_narrow = with_rule<extend_lanes<T, Narrow>, rules::extend_from<T>>;

template <class T>
Method select_extension(Width from, Width to) {
  if constexpr (sizeof(T) == 4) {
    if (from == Width::wide)
      return to == Width::wide ? with_rule<extend_lanes<T, Wide>, rules::extend_from<T>>
                               : with_rule<truncate, rules::same>;
  }
  if constexpr (sizeof(T) < 8) {
    if (from == Width::narrow)
      return to == Width::wide ? with_rule<widen<T>, rules::extend_from<T>> : extend_in_narrow<T>;
  }
  return {};
}

/// A `cvt` between integers extends from the narrower of its types.
inline Method select_conversion(const Step& step) {
  if (!has_only(step, {}) || step.in[0].offset != 0) return {};
  const Use& to = step.out[0];
  const Use& from = step.in[0];
  const ptx::Type narrower = bits_of(to.type) <= bits_of(from.type) ? to.type : from.type;
  if (narrower != to.type && bits_of(to.type) != (to.width == Width::wide ? 64 : 32)) return {};
  if (to.width == Width::narrow && from.width == Width::narrow) {
    if (narrower == ptx::Type::u8) return extend_in_narrow<std::uint8_t>;
    if (narrower == ptx::Type::s8) return extend_in_narrow<std::int8_t>;
  }
  return by_integer_type(narrower, [&]<class T>(T) { return select_extension<T>(from.width, to.width); });
}

}  // namespace gpux::detail::host::interpreter::fast::integers
