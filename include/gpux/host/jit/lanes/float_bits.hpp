// Floating-point numbers held as integers: classifying, flushing and clamping them, and plain arithmetic.
#pragma once

#include <cstdint>
#include <string_view>

#include <gpux/host/jit/lanes/vectors.hpp>
#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/soft_float.hpp>

namespace gpux::detail::host::jit::lanes {

using ops::FloatFormat;
using ops::Rounding;

/// Of 32 or 64 bits, as a float. It may be one already.
inline Value real(const Value& x) {
  const ir::Type type = width(x) == 32 ? ir::f32 : ir::f64;
  if (!x.is_constant()) return reinterpret(x, type);
  ir::Builder& b = *x.builder;
  return splat(b.literal(type, "bitcast (" + b.typed(b.constant(x.type.scalar(), x.bits)) + " to " + type.text() + ')'),
               x.type.lanes);
}

/// The other way.
inline Value bits(const Value& x) { return reinterpret(x, ir::integer(width(x))); }

/// A scalar as wide as `like`, which may be a float.
inline Value constant_like(const Value& like, std::uint64_t value) {
  return like.builder->constant(ir::integer(width(like)), value);
}

constexpr std::uint64_t power_of_two(FloatFormat format, int exponent) {
  return static_cast<std::uint64_t>(format.bias() + exponent) << format.fraction_bits;
}

/// LLVM knows nothing of a float that has passed through here. It would otherwise drop `x * 1`, or compute with
/// constants, as if neither NaN bits nor flushing existed. This costs no instruction.
inline Value hidden(const Value& x) { return intrinsic("arithmetic.fence", {real(x)}); }

// These take floats or their bits, and give floats.

inline Value sum(const Value& a, const Value& b) { return binary("fadd", real(a), real(b)); }
inline Value difference(const Value& a, const Value& b) { return binary("fsub", real(a), real(b)); }
inline Value product(const Value& a, const Value& b) { return binary("fmul", real(a), real(b)); }
inline Value quotient(const Value& a, const Value& b) { return binary("fdiv", real(a), real(b)); }
inline Value root(const Value& x) { return intrinsic("sqrt", {real(x)}); }

inline Value opposite(const Value& x) {
  const Value number = real(x);
  return x.builder->emit(number.type, "fneg " + x.builder->typed(number));
}

inline Value fused(Site& site, const Value& a, const Value& b, const Value& c) {
  site.require(site.target.has_fma);
  return intrinsic("fma", {real(a), real(b), real(c)});
}

/// What rounding took from `total`, the sum of `a` and `b` (Knuth's TwoSum).
inline Value error_of_sum(const Value& a, const Value& b, const Value& total) {
  const Value from_b = difference(total, a);
  return sum(difference(a, difference(total, from_b)), difference(b, from_b));
}

/// `relation` is such as "olt".
inline Value holds(const Value& a, std::string_view relation, const Value& b) {
  return compare(concat("fcmp ", relation), real(a), real(b));
}

// These take bits.

inline Value magnitude(const Value& x) { return x & (x.type.all_ones() >> 1); }
inline Value sign_of(const Value& x) { return x & ~(x.type.all_ones() >> 1); }
inline Value is_smaller(const Value& x, std::uint64_t limit) { return less(magnitude(x), x.like(limit), true); }

inline Value is_nan(FloatFormat format, const Value& x) {
  if (x.is_constant() || width(x) < 32) return less(x.like(format.infinity_bits()), magnitude(x), true);
  const Value number = real(x);
  return holds(number, "uno", number);
}

inline Value canonical(FloatFormat format, const Value& x) {
  return select(is_nan(format, x), x.like(format.canonical_nan()), x);
}

/// A subnormal becomes the zero of its sign.
inline Value flush(FloatFormat format, const Value& x) {
  return select(equal(x & format.infinity_bits(), 0), sign_of(x), x);
}

/// A source as an operation in `mode` sees it. A NaN may become another.
inline Value read(const Site& site, ops::FloatMode mode, const Value& x) {
  if (!mode.flushes) return x;
  if (!site.flushes || mode.format != ops::f32 || x.is_constant()) return flush(mode.format, x);
  return bits(product(x, hidden(constant_like(x, ops::f32.one()))));
}

/// Leaves to the definition what lies between zero and `limit`, of either sign.
inline void doubt_below(Site& site, const Value& x, std::uint64_t limit) {
  site.doubt(less(magnitude(x) - 1, x.like(limit - 1)));
}

/// A number is moderate within so many binades of 1. No product or quotient of such numbers overflows, and neither they
/// nor their rounding errors are subnormal.
constexpr int moderate_range(FloatFormat format) { return (format.bias() - 1 - (2 * format.fraction_bits)) / 2; }

/// Leaves to the definition what is smaller than that, but for zeros.
inline void doubt_small(Site& site, FloatFormat format, const Value& x) {
  doubt_below(site, x, power_of_two(format, -moderate_range(format)));
}

/// And also what is larger.
inline void doubt_extremes(Site& site, FloatFormat format, const Value& x) {
  const std::uint64_t lowest = power_of_two(format, -moderate_range(format));
  const Value size = magnitude(x);
  site.doubt(less(size.like(power_of_two(format, moderate_range(format)) - lowest), size - lowest) & nonzero(size));
}

/// Applies `.ftz` to a result that was rounded without it. One that was rounded up to the smallest normal number may
/// have been tiny too.
inline Value flush_rounded(Site& site, const Value& x) {
  site.doubt(equal(magnitude(x), ops::f32.smallest_normal()));
  return flush(ops::f32, x);
}

/// Applies `.sat`, `.relu` and `.satfinite`. For the last two, a NaN is the canonical one.
inline Value clamp(Site& site, FloatFormat format, Value x) {
  const ops::FloatForm& form = site.form;
  if (form.saturates) {
    site.loose_nan = false;
    const Value one = constant_like(x, format.one());
    if (site.flushes || width(x) < 32) {
      return select(less(x, x.like(format.infinity_bits() + 1)), smaller(x, one), x.like(0));
    }
    const Value number = real(x);
    const Value positive = select(holds(number, "ogt", one.like(0)), number, real(one.like(0)));
    return bits(select(holds(positive, "olt", one), positive, real(one)));
  }
  if (form.rectifies) x = larger(x, x.like(0), true);
  return form.bounded ? x + mask_of(equal(magnitude(x), format.infinity_bits()), x) : x;
}

}  // namespace gpux::detail::host::jit::lanes
