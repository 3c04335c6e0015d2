// Floating-point instructions in f16, bf16, f32 and f64, plain and packed.
#pragma once

#include <compare>

#include <gpux/host/ops/approximate.hpp>
#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/float_modifiers.hpp>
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

inline Bits minimum_or_maximum(const ptx::Instruction& instruction, Bits a, Bits b) {
  const FloatMode mode = mode_of(instruction, instruction.type());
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

/// An approximate function, computed in f32 whatever the format.
template <SoftF32 (*function)(SoftF32)>
constexpr Bits in_f32(FloatMode mode, Bits a) {
  const SoftF32 result = function(SoftF32{convert(f32, mode.format, mode.read(a))});
  return mode.read(convert(mode.format, f32, result.bits()));
}

/// `operation` under whatever modifiers the instruction has.
template <auto operation>
void modified(const ptx::Instruction& instruction, const Bits* in, Bits* out) {
  const FloatMode mode = mode_of(instruction, instruction.type());
  out[0] = clamp_result(instruction, mode.format, call_with_sources<operation>(in, mode));
}

/// `operation`, compiled for one format and no modifiers.
template <auto operation, const FloatFormat& format>
[[gnu::flatten]] void plain(const ptx::Instruction& /*instruction*/, const Bits* in, Bits* out) {
  out[0] = call_with_sources<operation>(in, FloatMode{format});
}

template <auto operation>
LaneFunction general(const ptx::Instruction& instruction) {
  return elementwise<modified<operation>>(instruction);
}

/// For the operations that are common enough to be worth a copy for each of `formats`.
template <auto operation, const FloatFormat&... formats>
LaneFunction specialized(const ptx::Instruction& instruction) {
  LaneFunction chosen = general<operation>(instruction);
  if (!has_any(instruction, ".rz"_mod, ".rm"_mod, ".rp"_mod, ".ftz"_mod, ".sat"_mod, ".relu"_mod)) {
    const FloatFormat format = format_of(instruction.type());
    ((chosen = format == formats ? elementwise<plain<operation, formats>>(instruction) : chosen), ...);
  }
  return chosen;
}

/// Null unless `instruction` is floating-point arithmetic. `div.full`, and `rcp` and `sqrt` with `.approx`, round
/// correctly, which is within their bounds.
inline LaneFunction function_of(const ptx::Instruction& instruction) {
  if (!ptx::is_float(instruction.type())) return nullptr;
  const bool approximates = instruction.has(".approx"_mod);
  const bool coarse = approximates && instruction.has(".ftz"_mod) && instruction.type() == ptx::Type::f64;
  switch (instruction.opcode) {
    case "add"_op: return specialized<add, f16, bf16, f32, f64>(instruction);
    case "sub"_op: return specialized<subtract, f16, bf16, f32, f64>(instruction);
    case "mul"_op: return specialized<multiply, f16, bf16, f32, f64>(instruction);
    case "mad"_op:
    case "fma"_op:
      if (instruction.has(".oob"_mod)) return general<multiply_add_in_bounds>(instruction);
      return specialized<fused_multiply_add, f16, bf16, f32, f64>(instruction);
    case "div"_op: return approximates ? modified<divide_approximately> : specialized<divide, f32, f64>(instruction);
    case "sqrt"_op: return specialized<square_root, f32, f64>(instruction);
    case "rcp"_op: return coarse ? lift<on_upper_word<reciprocal>> : modified<reciprocal>;
    case "rsqrt"_op: return coarse ? lift<on_upper_word<reciprocal_root>> : modified<reciprocal_root>;
    case "abs"_op: return general<absolute>(instruction);
    case "neg"_op: return general<negate>(instruction);
    case "copysign"_op: return modified<copy_sign>;
    case "min"_op:
    case "max"_op: return elementwise<lift<minimum_or_maximum>>(instruction);
    case "ex2"_op: return general<in_f32<approximate::ex2<SoftF32>>>(instruction);
    case "tanh"_op: return general<in_f32<approximate::tanh<SoftF32>>>(instruction);
    case "lg2"_op: return modified<in_f32<approximate::lg2<SoftF32>>>;
    case "sin"_op: return modified<in_f32<approximate::sin<SoftF32>>>;
    case "cos"_op: return modified<in_f32<approximate::cos<SoftF32>>>;
    default: return nullptr;
  }
}

}  // namespace gpux::detail::host::ops::floating
