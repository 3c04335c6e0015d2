// Fast paths for f32 and f64 arithmetic and conversions.
#pragma once

#include <cstdint>
#include <utility>

#include <gpux/host/interpreter/fast/elementwise.hpp>
#include <gpux/host/interpreter/fast/float_vector.hpp>
#include <gpux/host/interpreter/fast/integers.hpp>
#include <gpux/host/interpreter/fast/match.hpp>
#include <gpux/host/kernel/float_mode.hpp>
#include <gpux/host/ops/approximate.hpp>

namespace gpux::detail::host::interpreter::fast::floats {

// clang-format off
template <class V> GPUX_DETAIL_VECTOR_INLINE V negate(V a) { return a ^ sign_bit<V>; }
template <class V> GPUX_DETAIL_VECTOR_INLINE V absolute(V a) { return a & ~sign_bit<V>; }
template <class V> GPUX_DETAIL_VECTOR_INLINE V reciprocal(V a) { return divide(splat<V>(one<V>), a); }
template <class V> GPUX_DETAIL_VECTOR_INLINE V reciprocal_root(V a) { return reciprocal(square_root(a)); }
// clang-format on

GPUX_DETAIL_VECTOR_INLINE Narrow divide_roughly(Narrow a, Narrow b) { return multiply(a, reciprocal(b)); }

/// Puts -0 below +0. An f32 NaN gives way to the other operand; an f64 one is left to the definition.
template <bool larger, class V>
GPUX_DETAIL_VECTOR_INLINE V extreme(V a, V b) {
  const V a_wins = larger ? compare<Relation::less>(b, a) : compare<Relation::less>(a, b);
  const V of_numbers = choose(compare<Relation::equal>(a, b), larger ? a & b : a | b, choose(a_wins, a, b));
  if constexpr (lane_bits<V> == 32) {
    return choose(is_number(b), of_numbers, a);
  } else {
    return of_numbers | ~compare<Relation::ordered>(a, b);
  }
}

GPUX_DETAIL_VECTOR_INLINE Narrow flush(Narrow a) {
  return choose(reinterpret_cast<Narrow>((a & infinity<Narrow>) == 0), a & sign_bit<Narrow>, a);
}

GPUX_DETAIL_VECTOR_INLINE Narrow saturate(Narrow a) {
  const auto unit = splat<Narrow>(one<Narrow>);
  return choose(compare<Relation::less>(unit, a), unit, a & compare<Relation::less>(Narrow{}, a));
}

/// What `ops::approximate` computes with. Its copy constructor keeps it out of vector registers in the calls that a
/// debug build makes from code without AVX.
struct Lanes {
  GPUX_DETAIL_TARGET explicit Lanes(std::uint32_t bits) : v(splat<Narrow>(bits)) {}
  GPUX_DETAIL_TARGET Lanes(Narrow bits) : v(bits) {}            // NOLINT(google-explicit-constructor)
  GPUX_DETAIL_TARGET Lanes(const Lanes& other) : v(other.v) {}  // NOLINT(modernize-use-equals-default)
  Lanes& operator=(const Lanes&) = default;

  GPUX_DETAIL_TARGET friend Lanes operator+(const Lanes& a, const Lanes& b) { return add(a.v, b.v); }
  GPUX_DETAIL_TARGET friend Lanes operator-(const Lanes& a, const Lanes& b) { return subtract(a.v, b.v); }
  GPUX_DETAIL_TARGET friend Lanes operator*(const Lanes& a, const Lanes& b) { return multiply(a.v, b.v); }
  GPUX_DETAIL_TARGET friend Lanes operator/(const Lanes& a, const Lanes& b) { return divide(a.v, b.v); }
  GPUX_DETAIL_TARGET friend Lanes operator&(const Lanes& a, const Lanes& b) { return a.v & b.v; }
  GPUX_DETAIL_TARGET friend Lanes operator^(const Lanes& a, const Lanes& b) { return a.v ^ b.v; }
  GPUX_DETAIL_TARGET friend Lanes operator<<(const Lanes& a, unsigned by) { return a.v << by; }
  GPUX_DETAIL_TARGET friend Lanes operator>>(const Lanes& a, unsigned by) { return a.v >> by; }
  GPUX_DETAIL_TARGET friend Lanes add_bits(const Lanes& a, const Lanes& b) { return a.v + b.v; }
  GPUX_DETAIL_TARGET friend Lanes fma(const Lanes& a, const Lanes& b, const Lanes& c) {
    return multiply_add(a.v, b.v, c.v);
  }
  GPUX_DETAIL_TARGET friend Lanes if_less(const Lanes& a, const Lanes& b, const Lanes& c, const Lanes& d) {
    return choose(compare<Relation::less>(a.v, b.v), c.v, d.v);
  }

  Narrow v;
};

template <Lanes (*function)(const Lanes&)>
[[gnu::flatten, gnu::noinline]] GPUX_DETAIL_VECTOR Narrow approximately(Narrow a) {
  return function(a).v;
}

template <auto function, class = decltype(function)>
struct Flushing;

template <auto function, class... In>
struct Flushing<function, Narrow (*)(In...)> {
  GPUX_DETAIL_VECTOR_INLINE static Narrow apply(In... in) { return flush(function(flush(in)...)); }
};

/// For a function that may give the wrong NaN.
template <class V, auto function>
inline constexpr Method arithmetic{loop<function>, lane_bits<V> == 32 ? Doubt::nan_bits : Doubt::not_a_number};

/// For one that the CPU's own flushing would not reach, or would reach in the wrong places.
template <class V, auto function>
Method with_explicit_flush(const Step& step) {
  if constexpr (lane_bits<V> == 32) {
    if (step.instruction->has(".ftz"_mod)) return arithmetic<V, Flushing<function>::apply>;
  }
  return arithmetic<V, function>;
}

/// Has the CPU round, and flush subnormals, as the instruction says while the loop runs.
inline Method in_mode(Step& step, const Method& method) {
  const ptx::Instruction& instruction = *step.instruction;
  step.mode.flushes = instruction.has(".ftz"_mod);
  if (instruction.has(".rm"_mod)) step.mode.direction = Direction::down;
  if (instruction.has(".rp"_mod)) step.mode.direction = Direction::up;
  if (instruction.has(".rz"_mod)) step.mode.direction = Direction::zero;
  return step.mode.flushes && !can_flush ? Method{} : method;
}

inline Method select_approximation(Step& step) {
  namespace approximate = ops::approximate;
  switch (step.instruction->opcode) {
    case "rsqrt"_op: return in_mode(step, arithmetic<Narrow, reciprocal_root<Narrow>>);
    case "ex2"_op: return with_explicit_flush<Narrow, approximately<approximate::ex2<Lanes>>>(step);
    case "lg2"_op: return with_explicit_flush<Narrow, approximately<approximate::lg2<Lanes>>>(step);
    case "sin"_op: return with_explicit_flush<Narrow, approximately<approximate::sin<Lanes>>>(step);
    case "cos"_op: return with_explicit_flush<Narrow, approximately<approximate::cos<Lanes>>>(step);
    case "tanh"_op: return arithmetic<Narrow, approximately<approximate::tanh<Lanes>>>;
    case "div"_op:
      return step.instruction->has(".ftz"_mod) ? in_mode(step, arithmetic<Narrow, divide_roughly>) : Method{};
    case "rcp"_op: return in_mode(step, arithmetic<Narrow, reciprocal<Narrow>>);
    case "sqrt"_op: return in_mode(step, arithmetic<Narrow, square_root<Narrow>>);
    default: return {};
  }
}

template <class V>
Method select_exact(Step& step) {
  if (!has_only(step, {".rn"_mod, ".rz"_mod, ".rm"_mod, ".rp"_mod, ".ftz"_mod, ".full"_mod})) return {};
  switch (step.instruction->opcode) {
    case "add"_op: return in_mode(step, arithmetic<V, add<V>>);
    case "sub"_op: return in_mode(step, arithmetic<V, subtract<V>>);
    case "mul"_op: return in_mode(step, arithmetic<V, multiply<V>>);
    case "mad"_op:
    case "fma"_op: return in_mode(step, arithmetic<V, multiply_add<V>>);
    case "div"_op: return in_mode(step, arithmetic<V, divide<V>>);
    case "rcp"_op: return in_mode(step, arithmetic<V, reciprocal<V>>);
    case "sqrt"_op: return in_mode(step, arithmetic<V, square_root<V>>);
    case "neg"_op: return with_explicit_flush<V, negate<V>>(step);
    case "abs"_op: return with_explicit_flush<V, absolute<V>>(step);
    case "min"_op: return step.in.size() == 2 ? with_explicit_flush<V, extreme<false, V>>(step) : Method{};
    case "max"_op: return step.in.size() == 2 ? with_explicit_flush<V, extreme<true, V>>(step) : Method{};
    default: return {};
  }
}

inline Method select_arithmetic(Step& step) {
  const ptx::Instruction& instruction = *step.instruction;
  if (!are_exact || !is_plain(step, step.in.size())) return {};
  if (instruction.type() == ptx::Type::f64) return instruction.has(".ftz"_mod) ? Method{} : select_exact<Wide>(step);
  if (instruction.type() != ptx::Type::f32) return {};
  return instruction.has(".approx"_mod) ? select_approximation(step) : select_exact<Narrow>(step);
}

GPUX_DETAIL_VECTOR_INLINE Narrow f32_from_s32(Narrow a) {
  return reinterpret_cast<Narrow>(__builtin_convertvector(as_signed(a), FloatsOf<Narrow>));
}

/// The halves convert exactly, so their sum is rounded once.
GPUX_DETAIL_VECTOR_INLINE Narrow f32_from_u32(Narrow a) {
  return multiply_add(f32_from_s32(a >> 16), splat<Narrow>(0x4780'0000), f32_from_s32(a & 0xFFFF));
}

/// What does not fit gives the most negative integer.
GPUX_DETAIL_VECTOR_INLINE Narrow s32_from_f32(Narrow a) {
  const Narrow fits = integers::less<std::int32_t>(absolute(a), splat<Narrow>(0x4F00'0000));
  const auto whole = __builtin_convertvector(reinterpret_cast<FloatsOf<Narrow>>(a & fits), Vector<std::int32_t>);
  return choose(fits, reinterpret_cast<Narrow>(whole), splat<Narrow>(sign_bit<Narrow>));
}

GPUX_DETAIL_VECTOR_INLINE Wide f64_from_s32(HalfNarrow a) {
  return reinterpret_cast<Wide>(__builtin_convertvector(as_signed(a), FloatsOf<Wide>));
}

GPUX_DETAIL_VECTOR_INLINE Wide f64_from_f32(HalfNarrow a) {
  return reinterpret_cast<Wide>(__builtin_convertvector(reinterpret_cast<FloatsOf<HalfNarrow>>(a), FloatsOf<Wide>));
}

GPUX_DETAIL_VECTOR_INLINE HalfNarrow f32_from_f64(Wide a) {
  return reinterpret_cast<HalfNarrow>(
      __builtin_convertvector(reinterpret_cast<FloatsOf<Wide>>(a), FloatsOf<HalfNarrow>));
}

inline Method select_conversion(Step& step) {
  using enum ptx::Type;
  if (!are_exact || !is_plain(step, 1)) return {};
  const auto is = [&](ptx::Type to, ptx::Type from) { return step.out[0].type == to && step.in[0].type == from; };
  if (is(f32, f32) && step.instruction->has(".sat"_mod) && has_only(step, {".sat"_mod, ".ftz"_mod})) {
    return with_explicit_flush<Narrow, saturate>(step);
  }
  if (is(s32, f32) && has_only(step, {".rzi"_mod, ".ftz"_mod})) return {loop<s32_from_f32>, Doubt::most_negative};
  if (!has_only(step, {".rn"_mod, ".rz"_mod, ".rm"_mod, ".rp"_mod})) return {};
  if (is(f32, s32)) return in_mode(step, Method{loop<f32_from_s32>});
  if (is(f32, u32)) return in_mode(step, Method{loop<f32_from_u32>});
  if (is(f64, s32)) return {loop<f64_from_s32>};
  if (is(f64, f32)) return {loop<f64_from_f32>, Doubt::not_a_number};
  if (is(f32, f64)) return in_mode(step, Method{loop<f32_from_f64>, Doubt::not_a_number});
  return {};
}

}  // namespace gpux::detail::host::interpreter::fast::floats
