// `cvt` between all integer and floating-point types.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/float_modifiers.hpp>
#include <gpux/host/ops/integer_bits.hpp>
#include <gpux/host/ops/lift.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/host/ops/soft_float.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops::conversion {

/// In `cvt`, `.ftz` concerns only the side that is f32.
inline FloatMode mode_of_side(const ptx::Instruction& instruction, ptx::Type type) {
  FloatMode mode = mode_of(instruction, type);
  mode.flushes = mode.flushes && type == ptx::Type::f32;
  return mode;
}

inline FloatMode result_mode(const ptx::Instruction& instruction) {
  return mode_of_side(instruction, instruction.types[0]);
}
inline FloatMode source_mode(const ptx::Instruction& instruction) {
  return mode_of_side(instruction, instruction.types[1]);
}

inline Bits extend_integer(const ptx::Instruction& instruction, Bits a) {
  return static_cast<Bits>(integer_format_of(instruction.types[1]).extend(a));
}

inline Bits saturate_integer(const ptx::Instruction& instruction, Bits a) {
  return integer_format_of(instruction.types[0]).saturate(integer_format_of(instruction.types[1]).value(a));
}

/// `cvt.pack` puts `a` above `b` and, if they leave room, the low bits of `c` above both.
inline void pack_integers(const ptx::Instruction& instruction, const Bits* in, Bits* out) {
  const IntegerFormat to = integer_format_of(instruction.types[0]);
  const auto field = [&](Bits x) { return to.saturate(static_cast<std::int32_t>(x)) & low_bits(to.bits); };
  const Bits rest = to.bits < 16 ? in[2] : 0;
  out[0] = (((rest << to.bits) | field(in[0])) << to.bits) | field(in[1]);
}

inline Bits integer_to_float(const ptx::Instruction& instruction, Bits a) {
  const Int128 value = integer_format_of(instruction.types[1]).value(a);
  const FloatFormat to = format_of(instruction.type());
  const Unpacked number{value < 0, 0, static_cast<Bits>(value < 0 ? -value : value)};
  return clamp_result(instruction, to, pack(to, number, rounding_of(instruction)));
}

/// Saturates. NaN gives zero, unless either type has 64 bits: then it gives only the top bit.
inline Bits float_to_integer(const ptx::Instruction& instruction, Bits a) {
  const FloatMode from = source_mode(instruction);
  const IntegerFormat to = integer_format_of(instruction.type());
  if (from.format.is_nan(a)) return from.format == f64 || to.bits == 64 ? Bits{1} << (to.bits - 1) : 0;
  const Unpacked x = unpack(from.format, from.read(a));
  const bool fits = from.format.is_finite(a) && x.exponent <= std::countl_zero(x.significand);
  const Int128 magnitude = fits ? round_to_units(x, 0, from.rounding) : ~Bits{0};
  return to.saturate(x.negative ? -magnitude : magnitude);
}

/// To and from f64, a NaN keeps its sign and the top of its payload.
constexpr Bits convert_nan(FloatFormat to, FloatMode from, Bits nan) {
  if (to != f64 && from.format != f64) return to.canonical_nan();
  if (from.flushes) nan = from.format.canonical_nan();
  const Bits payload = nan << (64 - from.format.fraction_bits) >> (64 - to.fraction_bits);
  return to.zero(from.format.is_negative(nan)) | to.infinity() | to.quiet_bit() | payload;
}

inline Bits float_to_float(const ptx::Instruction& instruction, Bits a) {
  const FloatMode from = source_mode(instruction);
  const FloatMode to = result_mode(instruction);
  const auto converted = [&] {
    if (from.format.is_finite(a)) return to.round(unpack(from.format, from.read(a)));
    return from.format.is_nan(a) ? convert_nan(to.format, from, a) : convert(to.format, from.format, a);
  };
  return clamp_result(instruction, to.format, converted());
}

/// e4m3 has no infinity to stand for a result that is too large, so the source is limited instead.
inline Bits float_to_e4m3(const ptx::Instruction& instruction, Bits a) {
  const FloatFormat from = format_of(instruction.types[1]);
  const Bits limited = std::min(from.magnitude(a), convert(from, e4m3, e4m3.largest()));
  return float_to_float(instruction, from.is_nan(a) ? a : (a & from.sign_bit()) | limited);
}

inline Bits float_to_tf32(const ptx::Instruction& instruction, Bits a) {
  // The assembler builds `.rna` from integer operations: it cuts a NaN, and `.satfinite` steps down from it too.
  if (instruction.has(".rna"_mod) && f32.is_nan(a)) {
    return ((a >> tf32_padding) - Bits{instruction.has(".satfinite"_mod)}) << tf32_padding;
  }
  return float_to_float(instruction, a) << tf32_padding;
}

inline Bits float_to_integral(const ptx::Instruction& instruction, Bits a) {
  const FloatMode mode = source_mode(instruction);
  return clamp_result(instruction, mode.format, round_to_integral(mode, a));
}

/// Without a modifier that changes values, these conversions only move bits, and a NaN's too.
template <unsigned shift>
constexpr Bits move_up(Bits a) {
  return a << shift;
}

/// Converts two sources, the first into the high half, or the halves of a packed source.
template <auto convert_one>
void convert_pair(const ptx::Instruction& instruction, const Bits* in, Bits* out) {
  const bool packed = is_packed(instruction.types[1]);
  const unsigned source_bits = format_of(instruction.types[1]).bits();
  const Bits high = convert_one(instruction, packed ? in[0] >> source_bits : in[0]);
  const Bits low = convert_one(instruction, packed ? in[0] & low_bits(source_bits) : in[1]);
  out[0] = (high << format_of(instruction.type()).bits()) | low;
}

inline LaneFunction between_floats(const ptx::Instruction& instruction) {
  using ptx::Type;
  const Type to = instruction.types[0];
  const Type from = instruction.types[1];
  if (has_any(instruction, ".rni"_mod, ".rzi"_mod, ".rmi"_mod, ".rpi"_mod)) return lift<float_to_integral>;
  if (!has_any(instruction, ".ftz"_mod, ".sat"_mod)) {
    if (to == from && ptx::bits_of(to) >= 32) return lift<move_up<0>>;
    if (to == Type::f32 && from == Type::bf16) return lift<move_up<16>>;
  }
  if (to == Type::tf32) return lift<float_to_tf32>;
  if (to == Type::e4m3x2) return convert_pair<float_to_e4m3>;
  return is_packed(to) ? convert_pair<float_to_float> : lift<float_to_float>;
}

/// Null unless `instruction` is a `cvt`.
inline LaneFunction function_of(const ptx::Instruction& instruction) {
  if (instruction.opcode != "cvt"_op) return nullptr;
  if (instruction.has(".pack"_mod)) return pack_integers;
  const bool from_float = ptx::is_float(instruction.types[1]);
  if (ptx::is_float(instruction.types[0])) return from_float ? between_floats(instruction) : lift<integer_to_float>;
  if (from_float) return lift<float_to_integer>;
  return instruction.has(".sat"_mod) ? lift<saturate_integer> : lift<extend_integer>;
}

}  // namespace gpux::detail::host::ops::conversion
