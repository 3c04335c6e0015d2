// `cvt` between all integer and floating-point types.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include <gpux/host/ops/float_form.hpp>
#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/integer_bits.hpp>
#include <gpux/host/ops/lift.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/host/ops/soft_float.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops::conversion {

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

/// In `cvt`, `.ftz` concerns only the side that is f32, and the GPU ignores it on the way to f16.
constexpr FloatMode mode_of_side(const FloatForm& form, ptx::Type side) {
  FloatMode mode = form.mode(side);
  mode.flushes = mode.flushes && side == ptx::Type::f32 && form.type != ptx::Type::f16;
  return mode;
}

constexpr Bits integer_to_float(const FloatForm& form, Bits a) {
  const Int128 value = integer_format_of(form.source).value(a);
  const FloatFormat to = format_of(form.type);
  const Unpacked number{value < 0, 0, static_cast<Bits>(value < 0 ? -value : value)};
  return form.clamp(pack(to, number, form.rounding));
}

/// Saturates. NaN gives zero, unless it is an f64 or the result has 64 bits: then it gives only the top bit.
constexpr Bits float_to_integer(const FloatForm& form, Bits a) {
  const FloatMode from = mode_of_side(form, form.source);
  const IntegerFormat to = integer_format_of(form.type);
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
  return to.zero(from.format.is_negative(nan)) | to.infinity_bits() | to.quiet_bit() | payload;
}

constexpr Bits float_to_float(const FloatForm& form, Bits a) {
  const FloatMode from = mode_of_side(form, form.source);
  const FloatMode to = mode_of_side(form, form.type);
  const auto converted = [&] {
    if (from.format.is_finite(a)) return to.round(unpack(from.format, from.read(a)));
    return from.format.is_nan(a) ? convert_nan(to.format, from, a) : convert(to.format, from.format, a);
  };
  return form.clamp(converted());
}

/// e4m3 has no infinity to stand for a result that is too large, so the source is limited instead.
constexpr Bits float_to_e4m3(const FloatForm& form, Bits a) {
  const FloatFormat from = format_of(form.source);
  const Bits limited = std::min(from.magnitude(a), convert(from, e4m3, e4m3.largest()));
  return float_to_float(form, from.is_nan(a) ? a : (a & from.sign_bit()) | limited);
}

constexpr Bits float_to_tf32(const FloatForm& form, Bits a) {
  // The assembler builds `.rna` from integer operations: it cuts a NaN, and `.satfinite` steps down from it too.
  if (form.rounding == Rounding::nearest_away && f32.is_nan(a)) {
    return ((a >> tf32_padding) - (form.bounded ? 1 : 0)) << tf32_padding;
  }
  return float_to_float(form, a) << tf32_padding;
}

constexpr Bits float_to_integral(const FloatForm& form, Bits a) {
  const FloatMode mode = mode_of_side(form, form.source);
  return form.clamp(round_to_integral(mode, a));
}

template <unsigned shift>
constexpr Bits move_up(Bits a) {
  return a << shift;
}

template <auto convert_one>
void single(const ptx::Instruction& /*instruction*/, const FloatForm& form, const Bits* in, Bits* out) {
  out[0] = convert_one(form, in[0]);
}

/// Converts two sources, the first into the high half, or the halves of a packed source.
template <auto convert_one>
void pair(const ptx::Instruction& /*instruction*/, const FloatForm& form, const Bits* in, Bits* out) {
  const bool packed = is_packed(form.source);
  const unsigned source_bits = format_of(form.source).bits();
  const Bits high = convert_one(form, packed ? in[0] >> source_bits : in[0]);
  const Bits low = convert_one(form, packed ? in[0] & low_bits(source_bits) : in[1]);
  out[0] = (high << format_of(form.type).bits()) | low;
}

inline LaneFunction between_floats(const ptx::Instruction& instruction) {
  using enum ptx::Type;
  const FloatForm form = form_of(instruction);
  if (has_any(instruction, ".rni"_mod, ".rzi"_mod, ".rmi"_mod, ".rpi"_mod)) {
    return specialize<single<float_to_integral>, FloatForm{f32, f32}>(instruction);
  }
  if (!form.flushes && !form.saturates) {
    // These only move bits, and so keep a NaN as it is.
    if (form.type == form.source && ptx::bits_of(form.type) >= 32) return lift<move_up<0>>;
    if (form.type == f32 && form.source == bf16) return lift<move_up<16>>;
  }
  if (form.type == tf32) {
    return specialize<single<float_to_tf32>, FloatForm{tf32, f32, Rounding::nearest_away}>(instruction);
  }
  if (form.type == e4m3x2) return in_any_form<pair<float_to_e4m3>>;
  if (is_packed(form.type)) {
    return specialize<pair<float_to_float>, FloatForm{f16x2, f32}, FloatForm{bf16x2, f32}>(instruction);
  }
  return specialize<single<float_to_float>, FloatForm{f16, f32}, FloatForm{f32, f16}, FloatForm{bf16, f32},
                    FloatForm{f32, f64}, FloatForm{f64, f32}>(instruction);
}

/// Null unless `instruction` is a `cvt`.
inline LaneFunction function_of(const ptx::Instruction& instruction) {
  using enum ptx::Type;
  if (instruction.opcode != "cvt"_op) return nullptr;
  if (instruction.has(".pack"_mod)) return pack_integers;
  const bool from_float = ptx::is_float(instruction.types[1]);
  if (ptx::is_float(instruction.types[0])) {
    return from_float ? between_floats(instruction)
                      : specialize<single<integer_to_float>, FloatForm{f32, s32}, FloatForm{f32, u32}>(instruction);
  }
  if (from_float) {
    return specialize<single<float_to_integer>, FloatForm{s32, f32, Rounding::toward_zero}>(instruction);
  }
  return instruction.has(".sat"_mod) ? lift<saturate_integer> : lift<extend_integer>;
}

}  // namespace gpux::detail::host::ops::conversion
