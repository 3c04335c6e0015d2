// `cvt`, as `ops/conversion.hpp` defines it.
#pragma once

#include <algorithm>
#include <cstdint>

#include <gpux/host/jit/lanes/arithmetic.hpp>
#include <gpux/host/jit/lanes/float_bits.hpp>
#include <gpux/host/jit/lanes/narrow_float.hpp>
#include <gpux/host/ops/conversion.hpp>

namespace gpux::detail::host::jit::lanes::conversion {

using ops::FloatMode;
using ops::IntegerFormat;

/// The nearest number that `to` has, still as wide as `x`.
inline Value saturate(IntegerFormat to, IntegerFormat from, Value x) {
  if (to.lowest() > from.lowest()) x = larger(x, x.like(static_cast<std::uint64_t>(to.lowest())), true);
  if (to.highest() < from.highest()) x = smaller(x, x.like(static_cast<std::uint64_t>(to.highest())), from.is_signed);
  return x;
}

inline Value between_integers(const Site& site, const Value& a) {
  const IntegerFormat to = ops::integer_format_of(site.form.type);
  const IntegerFormat from = ops::integer_format_of(site.form.source);
  return resize(site.form.saturates ? saturate(to, from, a) : a, ir::integer(to.bits), from.is_signed);
}

inline Value pack_integers(const Site& site) {
  const IntegerFormat to = ops::integer_format_of(site.form.type);
  const auto part = [&](const Value& x) { return saturate(to, {32, true}, x) & ops::low_bits(to.bits); };
  const Value both = (part(site.in[0]) << to.bits) | part(site.in[1]);
  return to.bits < 16 ? (site.in[2] << (std::uint64_t{2} * to.bits)) | both : both;
}

/// Of an f64 that is zero or moderate.
inline Value to_f32_directed(Rounding rounding, const Value& wide) {
  const Value nearest = cast("fptrunc", real(wide), ir::f32);
  const Value error = cast("fptrunc", difference(wide, cast("fpext", nearest, ir::f64)), ir::f32);
  return arithmetic::step(rounding, bits(nearest), error);
}

inline Value integer_to_float(Site& site, Value a) {
  const FloatFormat to = ops::format_of(site.form.type);
  const Rounding rounding = site.form.rounding;
  const unsigned precision = width(a);
  const bool is_signed = ptx::is_signed(site.form.source);
  if (precision < 32) a = resize(a, ir::i32, is_signed);
  const auto as = [&](ir::Type type) { return bits(cast(is_signed || precision < 32 ? "sitofp" : "uitofp", a, type)); };
  // Whatever f32 cannot hold is beyond the range of f16.
  if (to == ops::f16 || (to == ops::bf16 && precision < 32)) return narrow(site, to, as(ir::f32), rounding);
  const bool is_nearest = rounding == Rounding::nearest_even || precision <= to.fraction_bits;
  if (to == ops::bf16) {
    site.doubt(~is_smaller(as(ir::f32), power_of_two(ops::f32, 24)));
    return narrow(site, to, as(ir::f32), rounding);
  }
  if (is_nearest) return as(to == ops::f32 ? ir::f32 : ir::f64);
  if (precision == 64) site.doubt(~is_smaller(as(ir::f64), power_of_two(ops::f64, 53)));
  return to == ops::f64 ? as(ir::f64) : to_f32_directed(rounding, as(ir::f64));
}

/// A source as a whole number in f32 or f64. If `may_keep_fraction`, one that is rounded toward zero is not.
inline Value whole_number(Site& site, const Value& a, bool may_keep_fraction) {
  const FloatMode from = ops::conversion::mode_of_side(site.form, site.form.source);
  Value x = from.format == ops::f64 ? a : widen(site.target, from.format, a);
  if (from.rounding == Rounding::toward_zero && may_keep_fraction) return real(x);
  site.require(site.target.has_sse41 || !site.target.is_x86);
  if (from.rounding == Rounding::toward_zero) return intrinsic("trunc", {real(x)});
  if (from.rounding == Rounding::nearest_even) return intrinsic("nearbyint", {real(x)});
  if (site.flushes && !from.flushes && from.format != ops::f16) doubt_below(site, a, from.format.smallest_normal());
  x = site.flushes ? hidden(x) : read(site, from, x);
  return intrinsic(from.rounding == Rounding::down ? "floor" : "ceil", {real(x)});
}

inline Value float_to_integer(Site& site, const Value& a) {
  const IntegerFormat to = ops::integer_format_of(site.form.type);
  const Value x = whole_number(site, a, true);
  const FloatFormat format = width(x) == 64 ? ops::f64 : ops::f32;
  const std::uint64_t beyond = power_of_two(format, static_cast<int>(to.is_signed ? to.bits - 1 : to.bits));
  const Value lowest = real(constant_like(x, to.is_signed ? beyond | format.sign_bit() : 0));
  const Value raised = select(holds(x, "ogt", lowest), x, lowest);
  // A lane that is out of range is poison, but is not selected.
  const Value whole =
      cast(to.is_signed || to.bits < 32 ? "fptosi" : "fptoui", raised, ir::integer(std::max(to.bits, 32U)));
  const Value number =
      select(holds(x, "oge", constant_like(x, beyond)), whole.like(static_cast<std::uint64_t>(to.highest())), whole);
  const std::uint64_t for_nan = format == ops::f64 || to.bits == 64 ? std::uint64_t{1} << (to.bits - 1) : 0;
  const bool is_lowest = to.is_signed == (for_nan != 0);
  return resize(is_lowest ? number : select(holds(x, "uno", x), whole.like(for_nan), number), ir::integer(to.bits));
}

inline Value float_to_integral(Site& site, const Value& a) {
  const FloatFormat format = ops::format_of(site.form.type);
  const Value whole = bits(whole_number(site, a, false));
  site.loose_nan = format == ops::f32;
  if (format == ops::f64) return select(is_nan(format, a), a | format.quiet_bit(), whole);
  return format == ops::f32 ? whole : narrow(site, format, whole);
}

/// The processor keeps a NaN's payload as the GPU does, as long as LLVM does not cancel one conversion with another.
inline Value to_f64(Site& site, FloatMode from, const Value& a) {
  if (from.format == ops::f64) return a;
  if (from.format != ops::f32) site.doubt(is_nan(from.format, a));
  if (site.flushes && !from.flushes && from.format != ops::f16) doubt_below(site, a, from.format.smallest_normal());
  const Value single = from.flushes ? canonical(ops::f32, read(site, from, a)) : widen(site.target, from.format, a);
  return bits(hidden(cast("fpext", hidden(single), ir::f64)));
}

inline Value from_f64(Site& site, FloatMode to, Value a) {
  const Value size = magnitude(a);
  if (to.rounding != Rounding::nearest_even) {
    site.require(to.format == ops::f32);
    site.doubt(~is_smaller(a, power_of_two(ops::f64, 127)));
    doubt_below(site, a, power_of_two(ops::f64, -70));
    return to_f32_directed(to.rounding, a);
  }
  if (site.flushes && !to.flushes && to.format != ops::f16) doubt_below(site, a, power_of_two(ops::f64, -126));
  if (to.format == ops::f32) {
    const Value result = bits(cast("fptrunc", hidden(a), ir::f32));
    return to.flushes && !site.flushes ? flush_rounded(site, result) : result;
  }
  // Rounding to odd, with two bits more than f16 has, makes the step to f32 exact wherever it matters.
  constexpr std::uint64_t dropped = ops::low_bits(ops::f64.fraction_bits - ops::f16.fraction_bits - 2);
  site.doubt(less(size.like(ops::f64.infinity_bits()), size, true));
  a = (a | ((a & dropped) + dropped)) & ~dropped;
  return narrow(site, to.format, bits(cast("fptrunc", real(a), ir::f32)));
}

inline Value float_to_float(Site& site, const Value& a) {
  const FloatMode from = ops::conversion::mode_of_side(site.form, site.form.source);
  const FloatMode to = ops::conversion::mode_of_side(site.form, site.form.type);
  if (to.format == ops::f64) return to_f64(site, from, a);
  if (from.format == ops::f64) return from_f64(site, to, a);
  const Value single = widen(site.target, from.format, read(site, from, a));
  if (to.format != ops::f32) return narrow(site, to.format, single, to.rounding);
  site.loose_nan = true;
  return from.format == ops::bf16 ? read(site, to, single) : single;
}

inline Value float_to_tf32(Site& site, const Value& a) {
  constexpr std::uint64_t unit = std::uint64_t{1} << ops::tf32_padding;
  const Value nan = site.form.rounding == Rounding::nearest_away ? a : a.like(ops::f32.canonical_nan());
  Value x = select(is_nan(ops::f32, a), nan, round_off(a, ops::tf32_padding, site.form.rounding)) & (0 - unit);
  if (site.form.rectifies) x = larger(x, x.like(0), true);
  return site.form.bounded ? select(is_smaller(x, ops::f32.infinity_bits()), x, x - unit) : x;
}

inline Value between_floats(Site& site, const Value& a) {
  using enum ptx::Type;
  const ops::FloatForm& form = site.form;
  const FloatFormat to = ops::format_of(form.type);
  if (ops::has_any(site.instruction, ".rni"_mod, ".rzi"_mod, ".rmi"_mod, ".rpi"_mod)) {
    return clamp(site, to, float_to_integral(site, a));
  }
  if (!form.flushes && !form.saturates) {
    if (form.type == form.source && width(a) >= 32) return a;
    if (form.type == f32 && form.source == bf16) return resize(a, ir::i32) << 16;
  }
  if (form.type == tf32) return float_to_tf32(site, a);
  const auto convert = [&](const Value& x) {
    const Value result = float_to_float(site, x);
    return to.has_infinity ? clamp(site, to, result) : larger(result, result.like(form.rectifies ? 0 : 0x80), true);
  };
  if (!ops::is_packed(form.type)) return convert(a);
  const ir::Type half = ir::integer(ops::format_of(form.source).bits());
  const ir::Type pair = ir::integer(2 * to.bits());
  const bool packed = ops::is_packed(form.source);
  const Value high = resize(convert(packed ? resize(a >> half.bits(), half) : a), pair);
  return (high << to.bits()) | resize(convert(packed ? resize(a, half) : site.in[1]), pair);
}

inline Values emit(Site& site) {
  if (!site.is("cvt"_op)) return {};
  if (site.has(".pack"_mod)) return {pack_integers(site)};
  const Value& a = site.in[0];
  const bool from_float = ptx::is_float(site.form.source);
  if (!ptx::is_float(site.form.type)) return {from_float ? float_to_integer(site, a) : between_integers(site, a)};
  if (from_float) return {between_floats(site, a)};
  return {clamp(site, ops::format_of(site.form.type), integer_to_float(site, a))};
}

}  // namespace gpux::detail::host::jit::lanes::conversion
