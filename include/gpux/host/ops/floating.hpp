// Floating-point instructions in f16, bf16, f32 and f64, plain and packed.
#pragma once

#include <compare>

#include <gpux/host/ops/approximate.hpp>
#include <gpux/host/ops/float_form.hpp>
#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/lift.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/host/ops/soft_f32.hpp>
#include <gpux/host/ops/soft_float.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops::floating {

constexpr Bits absolute(FloatMode mode, Bits a) {
  return mode.format.is_nan(a) ? nan_from(mode.format, a) : mode.format.magnitude(mode.read(a));
}

constexpr Bits negate(FloatMode mode, Bits a) {
  return mode.format.is_nan(a) ? nan_from(mode.format, a) : mode.read(a) ^ mode.format.sign_bit();
}

constexpr Bits copy_sign(FloatMode mode, Bits sign, Bits magnitude) {
  return (sign & mode.format.sign_bit()) | mode.format.magnitude(magnitude);
}

/// The smaller or the larger number, where -0 is below +0. A NaN is chosen only if both are.
constexpr Bits extremum(FloatMode mode, bool smaller, Bits a, Bits b) {
  const FloatFormat format = mode.format;
  a = mode.read(a);
  b = mode.read(b);
  if (format.is_nan(a)) return format.is_nan(b) ? nan_from(format, b) : b;
  if (format.is_nan(b)) return a;
  const bool a_is_smaller = format.is_negative(a | b) ? a > b : a < b;
  return a_is_smaller == smaller ? a : b;
}

inline Bits minimum_or_maximum(const ptx::Instruction& instruction, FloatMode mode, Bits a, Bits b) {
  const FloatFormat format = mode.format;
  if (instruction.has(".NaN"_mod) && (format.is_nan(a) || format.is_nan(b))) return format.canonical_nan();
  const bool smaller = instruction.opcode == "min"_op;
  if (!instruction.has(".xorsign"_mod)) return extremum(mode, smaller, a, b);
  const Bits magnitude = extremum(mode, smaller, format.magnitude(a), format.magnitude(b));
  return format.is_nan(magnitude) ? magnitude : copy_sign(mode, a ^ b, magnitude);
}

/// `fma.oob` gives zero if a factor is the NaN with which tensor copies fill what lies out of bounds.
constexpr Bits multiply_add_in_bounds(FloatMode mode, Bits a, Bits b, Bits c) {
  constexpr Bits filler = 0x7ff7;
  if (mode.format.magnitude(a) == filler || mode.format.magnitude(b) == filler) return 0;
  return fused_multiply_add(mode, a, b, c);
}

constexpr Bits reciprocal(FloatMode mode, Bits a) { return divide(mode, mode.format.one(), a); }

/// `a` times the reciprocal of `b`, which is zero beyond 2^126. A subnormal `b` is scaled up first, and `a` with it.
constexpr Bits divide_approximately(FloatMode mode, Bits a, Bits b) {
  if (f32.is_subnormal(mode.read(b))) {
    a = multiply(mode, a, approximate::bits(0x1p24F));
    b = multiply(mode, b, approximate::bits(0x1p24F));
  }
  return multiply(mode, a, reciprocal({.format = f32, .flushes = true}, b));
}

constexpr Bits reciprocal_root(FloatMode mode, Bits a) { return reciprocal(mode, square_root(mode, a)); }

/// `rcp.approx.ftz.f64` and `rsqrt.approx.ftz.f64` read and write only the upper 32 bits.
template <auto operation>
constexpr Bits on_upper_word(Bits a) {
  constexpr Bits upper_word = ~Bits{0} << 32;
  const Bits result = operation({.format = f64, .flushes = true}, a & upper_word);
  return (f64.is_nan(result) ? f64.canonical_nan() : result) & upper_word;
}

/// `rsqrt.approx.f64` takes the coarse result y through the GPU's step y + y e (1/2 + 3/8 e), where e = 1 - a y^2.
constexpr Bits refined_reciprocal_root(Bits a) {
  constexpr FloatMode mode{f64};
  if (a < f64.smallest_normal() || a > f64.largest()) return reciprocal_root(mode, a);
  const Bits estimate = on_upper_word<reciprocal_root>(a);
  const Bits error = fused_multiply_add(mode, a, negate(mode, multiply(mode, estimate, estimate)), f64.one());
  const Bits series = fused_multiply_add(mode, error, pack(f64, {false, -3, 3}), pack(f64, {false, -1, 1}));
  return fused_multiply_add(mode, series, multiply(mode, estimate, error), estimate);
}

inline SoftF32 approximation(ptx::Opcode opcode, SoftF32 x) {
  switch (opcode) {
    case "ex2"_op: return approximate::ex2(x);
    case "lg2"_op: return approximate::lg2(x);
    case "sin"_op: return approximate::sin(x);
    case "cos"_op: return approximate::cos(x);
    default: return approximate::tanh(x);
  }
}

/// Computes in f32. The GPU cuts a 16-bit result toward zero, yet lets it overflow.
inline Bits transcendental(const ptx::Instruction& instruction, FloatMode mode, Bits a) {
  const Bits result = approximation(instruction.opcode, SoftF32{convert(f32, mode.format, mode.read(a))}).bits();
  const Bits nearest = convert(mode.format, f32, result);
  return mode.read(mode.format.is_finite(nearest) ? convert(mode.format, f32, result, Rounding::toward_zero) : nearest);
}

/// `operation` on one element.
template <auto operation>
void compute(const ptx::Instruction& instruction, const FloatForm& form, const Bits* in, Bits* out) {
  out[0] = form.clamp(result_of<operation>(instruction, in, form.mode(form.type)));
}

template <auto operation>
inline constexpr LaneFunction general = in_any_form<compute<operation>>;

/// For a common operation that f32 and f64 have.
template <auto operation>
LaneFunction in_wide_type(const ptx::Instruction& instruction) {
  return specialize<compute<operation>, FloatForm{ptx::Type::f32}, FloatForm{ptx::Type::f64}>(instruction);
}

/// For a common operation that all types have.
template <auto operation>
LaneFunction in_each_type(const ptx::Instruction& instruction) {
  const FloatForm form = form_of(instruction);
  if (form == FloatForm{ptx::Type::f16} || form == FloatForm{ptx::Type::f16x2}) {
    return elementwise<in_form<compute<operation>, FloatForm{ptx::Type::f16}>>(instruction);
  }
  if (form == FloatForm{ptx::Type::bf16} || form == FloatForm{ptx::Type::bf16x2}) {
    return elementwise<in_form<compute<operation>, FloatForm{ptx::Type::bf16}>>(instruction);
  }
  return is_packed(form.type) ? on_halves<general<operation>> : in_wide_type<operation>(instruction);
}

/// Null unless `instruction` is floating-point arithmetic. `div.full`, and `rcp` and `sqrt` with `.approx`, round
/// correctly, which is within their bounds.
inline LaneFunction function_of(const ptx::Instruction& instruction) {
  if (!ptx::is_float(instruction.type())) return nullptr;
  const bool approximates = instruction.has(".approx"_mod);
  const bool coarse = approximates && instruction.has(".ftz"_mod) && instruction.type() == ptx::Type::f64;
  switch (instruction.opcode) {
    case "add"_op: return in_each_type<add>(instruction);
    case "sub"_op: return in_each_type<subtract>(instruction);
    case "mul"_op: return in_each_type<multiply>(instruction);
    case "mad"_op:
    case "fma"_op:
      if (instruction.has(".oob"_mod)) return elementwise<general<multiply_add_in_bounds>>(instruction);
      return in_each_type<fused_multiply_add>(instruction);
    case "div"_op: return approximates ? general<divide_approximately> : in_wide_type<divide>(instruction);
    case "sqrt"_op: return in_wide_type<square_root>(instruction);
    case "rcp"_op: return coarse ? lift<on_upper_word<reciprocal>> : general<reciprocal>;
    case "rsqrt"_op:
      if (instruction.type() == ptx::Type::f32) return general<reciprocal_root>;
      return coarse ? lift<on_upper_word<reciprocal_root>> : lift<refined_reciprocal_root>;
    case "abs"_op: return in_each_type<absolute>(instruction);
    case "neg"_op: return in_each_type<negate>(instruction);
    case "copysign"_op: return general<copy_sign>;
    case "min"_op:
    case "max"_op: return in_each_type<minimum_or_maximum>(instruction);
    case "ex2"_op:
    case "lg2"_op:
    case "sin"_op:
    case "cos"_op:
    case "tanh"_op: return elementwise<general<transcendental>>(instruction);
    default: return nullptr;
  }
}

}  // namespace gpux::detail::host::ops::floating
