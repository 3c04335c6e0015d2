// Conversions between f32 and the formats that are narrower.
#pragma once

#include <cstdint>

#include <gpux/host/jit/lanes/float_bits.hpp>

namespace gpux::detail::host::jit::lanes {

/// The difference of the exponents' biases, in the place of an f32's exponent.
constexpr std::uint64_t rebias(FloatFormat format) { return power_of_two(ops::f32, -format.bias()); }

constexpr unsigned lost_bits(FloatFormat format) { return unsigned{ops::f32.fraction_bits} - format.fraction_bits; }

/// The bits of the same number in f32, whether or not the processor flushes. A NaN may become another.
inline Value widen(const Target& target, FloatFormat format, const Value& x) {
  if (format == ops::f32) return x;
  if (x.is_constant()) return x.builder->constant(x.type.of(ir::i32), ops::convert(ops::f32, format, x.bits));
  if (format == ops::bf16) return resize(x, ir::i32) << 16;
  if (format == ops::f16 && target.has_f16c) return bits(cast("fpext", reinterpret(x, ir::f16), ir::f32));
  const Value size = resize(magnitude(x), ir::i32);
  const Value unit = size.like(power_of_two(ops::f32, format.smallest_normal_exponent() - format.fraction_bits));
  const Value shifted = size << lost_bits(format);
  const Value finite = select(less(size, size.like(format.smallest_normal()), true),
                              bits(product(cast("sitofp", size, ir::f32), unit)), shifted + rebias(format));
  return select(less(size, size.like(format.infinity_bits()), true), finite, shifted | ops::f32.infinity_bits()) |
         (resize(sign_of(x), ir::i32) << (32 - width(x)));
}

/// Rounds the bits of an f32 so that the lowest `count` can be dropped.
inline Value round_off(const Value& x, unsigned count, Rounding rounding) {
  const std::uint64_t dropped = ops::low_bits(count);
  switch (rounding) {
    case Rounding::nearest_even: return x + (dropped >> 1) + ((x >> count) & 1);
    case Rounding::nearest_away: return x + ((dropped >> 1) + 1);
    case Rounding::down: return x + (sign_mask(x) & dropped);
    case Rounding::up: return x + (~sign_mask(x) & dropped);
    default: return x;
  }
}

/// Rounds to nearest, to a format with a shorter exponent. Without infinities, it stops at the largest number.
inline Value narrow_in_integers(FloatFormat format, const Value& x) {
  const Value size = magnitude(x);
  // A sum with this has the unit of the format's subnormals.
  const int lowest = format.smallest_normal_exponent();
  const Value shifter = size.like(power_of_two(ops::f32, lowest + static_cast<int>(lost_bits(format))));
  const Value normal = round_off(size - rebias(format), lost_bits(format), Rounding::nearest_even) >> lost_bits(format);
  const Value limit = size.like(format.has_infinity ? format.infinity_bits() : format.largest());
  const Value rounded = select(less(size, size.like(power_of_two(ops::f32, lowest)), true),
                               bits(sum(size, shifter)) - shifter, smaller(normal, limit));
  const Value number = rounded | (sign_of(x) >> (32 - format.bits()));
  return resize(select(is_nan(ops::f32, x), x.like(format.canonical_nan()), number), ir::integer(format.bits()));
}

/// The x86's instruction, by name, since LLVM would move the arithmetic before a plain `fptrunc` into half precision.
inline Value narrow_with_f16c(const Value& x, Rounding rounding) {
  std::uint64_t control = 0;
  if (rounding == Rounding::down) control = 1;
  if (rounding == Rounding::up) control = 2;
  if (rounding == Rounding::toward_zero) control = 3;
  return in_pieces(8, {real(x)}, [&](const Values& piece) {
    return x.builder->call(ir::i16.times(8), "llvm.x86.vcvtps2ph.256",
                           {piece[0], x.builder->constant(ir::i32, control)});
  });
}

/// Rounds the bits of an f32 to `format`. Every NaN becomes the canonical one.
inline Value narrow(Site& site, FloatFormat format, const Value& x, Rounding rounding = Rounding::nearest_even) {
  if (format == ops::bf16) {
    return resize(select(is_nan(ops::f32, x), x.like(ops::f32.canonical_nan()), round_off(x, 16, rounding)) >> 16,
                  ir::i16);
  }
  if (format == ops::f16 && site.target.has_f16c && site.target.is_x86) {
    if (site.flushes && (rounding == Rounding::down || rounding == Rounding::up)) {
      doubt_below(site, x, ops::f32.smallest_normal());
    }
    return canonical(format, narrow_with_f16c(x, rounding));
  }
  site.require(rounding == Rounding::nearest_even);
  if (format == ops::f16 && site.target.has_f16c) return canonical(format, bits(cast("fptrunc", real(x), ir::f16)));
  site.is_long = true;
  return narrow_in_integers(format, x);
}

}  // namespace gpux::detail::host::jit::lanes
