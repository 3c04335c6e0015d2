// Floating-point instructions in f16, bf16, f32 and f64, as `ops/floating.hpp` defines them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include <gpux/host/jit/lanes/approximation.hpp>
#include <gpux/host/jit/lanes/arithmetic.hpp>
#include <gpux/host/jit/lanes/float_bits.hpp>
#include <gpux/host/jit/lanes/narrow_float.hpp>

namespace gpux::detail::host::jit::lanes::floating {

using arithmetic::compute;
using arithmetic::Operation;
using ops::FloatMode;

inline Value rounded(Site& site, FloatMode mode, Operation operation, Values x) {
  const FloatFormat format = mode.format;
  if (format.bits() >= 32) return compute(site, mode, operation, std::move(x));
  site.require(!site.has(".oob"_mod));
  for (Value& source : x) source = widen(site.target, format, read(site, mode, source));
  Value result = arithmetic::compute_for_16_bits(site, format, operation, x);
  if (mode.flushes) {
    // From here on, a result rounds to the smallest normal number at full precision too.
    const std::uint64_t limit =
        power_of_two(ops::f32, format.smallest_normal_exponent()) - (1U << lost_bits(format) >> 1);
    result = select(is_smaller(result, limit), sign_of(result), result);
  }
  return narrow(site, format, result);
}

/// `abs` and `neg`, which leave the sign of a NaN.
inline Value change_sign(const Site& site, FloatMode mode, const Value& a) {
  const FloatFormat format = mode.format;
  const Value source = read(site, mode, a);
  const Value result = site.is("abs"_op) ? magnitude(source) : source ^ format.sign_bit();
  if (format == ops::f32) return result;
  return select(is_nan(format, a), format == ops::f64 ? a | format.quiet_bit() : a.like(format.canonical_nan()),
                result);
}

/// The smaller or the larger number, where -0 is below +0. If both are NaNs, it gives `b`.
inline Value extremum_in_integers(FloatFormat format, bool is_minimum, const Value& a, const Value& b) {
  const Value low = smaller(a, b, true);
  const Value high = larger(a, b, true);
  const Value of_numbers = is_minimum ? select(is_negative(high), high, low) : select(is_negative(high), low, high);
  return select(is_nan(format, a), b, select(is_nan(format, b), a, of_numbers));
}

/// The same, in the shape of the x86's instructions, which give their second operand unless the first wins.
inline Value extremum_in_floats(FloatFormat format, bool is_minimum, const Value& a, const Value& b) {
  const Value second = real(b);
  const Value first = a.is_constant() ? real(a) : select(is_nan(format, a), second, real(a));
  const Value chosen = bits(select(holds(second, is_minimum ? "olt" : "ogt", first), second, first));
  // Only a zero can equal a number with other bits.
  if (a.is_constant() && (!format.is_zero(a.bits) || format.is_negative(a.bits) == is_minimum)) return chosen;
  const Value same = mask_of(holds(first, "oeq", second), b);
  return is_minimum ? chosen | (same & b) : chosen & (~same | b);
}

inline Value minimum_or_maximum(Site& site, FloatMode mode, const Values& x) {
  const FloatFormat format = mode.format;
  const bool by_size = site.has(".xorsign"_mod);
  Value a = read(site, mode, by_size ? magnitude(x[0]) : x[0]);
  Value b = read(site, mode, by_size ? magnitude(x[1]) : x[1]);
  const auto is_number = [&](const Value& source) { return source.is_constant() && !format.is_nan(source.bits); };
  if (is_number(b)) std::swap(a, b);
  const bool in_floats = format.bits() >= 32 && (mode.flushes || !site.flushes) && (is_number(a) || !a.is_constant());
  Value result = (in_floats ? extremum_in_floats : extremum_in_integers)(format, site.is("min"_op), a, b);
  if (by_size) result = result | sign_of(x[0] ^ x[1]);
  if (site.has(".NaN"_mod)) {
    site.loose_nan = false;
    return select(is_nan(format, a) | is_nan(format, b), a.like(format.canonical_nan()), result);
  }
  if (is_number(a)) site.loose_nan = false;
  if (is_number(a) || format == ops::f32) return result;
  return format == ops::f64 ? select(is_nan(format, result), result | format.quiet_bit(), result)
                            : canonical(format, result);
}

inline Value reciprocal(Site& site, FloatMode mode, const Value& a) {
  return compute(site, mode, Operation::divide, {constant_like(a, mode.format.one()), a});
}

inline Value divide_approximately(Site& site, FloatMode mode, Value a, Value b) {
  if (!mode.flushes) {
    const Value scale = select(is_smaller(b, ops::f32.smallest_normal()), constant_like(b, power_of_two(ops::f32, 24)),
                               constant_like(b, ops::f32.one()));
    a = compute(site, mode, Operation::multiply, {a, scale});
    b = compute(site, mode, Operation::multiply, {b, scale});
  }
  return compute(site, mode, Operation::multiply, {a, reciprocal(site, {.format = ops::f32, .flushes = true}, b)});
}

/// `rcp.approx.ftz.f64` and `rsqrt.approx.ftz.f64`.
inline Value on_upper_word(const Site& site, const Value& a) {
  constexpr std::uint64_t upper_word = ~std::uint64_t{0} << 32;
  const Value source = flush(ops::f64, a & upper_word);
  const Value result = bits(quotient(constant_like(a, ops::f64.one()), site.is("rsqrt"_op) ? root(source) : source));
  return canonical(ops::f64, flush(ops::f64, result)) & upper_word;
}

inline Value refined_reciprocal_root(Site& site, const Value& a) {
  const auto number = [&](int exponent, std::uint64_t significand) {
    return constant_like(a, ops::pack(ops::f64, {false, exponent, significand}));
  };
  site.is_long = true;
  doubt_extremes(site, ops::f64, a);
  site.doubt(is_negative(a));
  const Value estimate = on_upper_word(site, a);
  const Value error = fused(site, a, opposite(product(estimate, estimate)), number(0, 1));
  const Value series = fused(site, error, number(-3, 3), number(-1, 1));
  return select(equal(a, 0), estimate, bits(fused(site, series, product(estimate, error), estimate)));
}

inline Value reciprocal_root(Site& site, FloatMode mode, const Value& a) {
  if (mode.format == ops::f64) return site.form.flushes ? on_upper_word(site, a) : refined_reciprocal_root(site, a);
  // Neither a root nor its reciprocal is subnormal.
  return bits(quotient(constant_like(a, ops::f32.one()), compute(site, mode, Operation::square_root, {a})));
}

inline Value element(Site& site, FloatMode mode, const Values& x) {
  const bool approximates = site.has(".approx"_mod);
  switch (site.instruction.opcode) {
    case "add"_op: return rounded(site, mode, Operation::add, x);
    case "sub"_op: return rounded(site, mode, Operation::subtract, x);
    case "mul"_op: return rounded(site, mode, Operation::multiply, x);
    case "mad"_op:
    case "fma"_op: return rounded(site, mode, Operation::multiply_add, x);
    case "div"_op:
      return approximates ? divide_approximately(site, mode, x[0], x[1]) : compute(site, mode, Operation::divide, x);
    case "sqrt"_op: return compute(site, mode, Operation::square_root, x);
    case "rcp"_op:
      return approximates && mode.format == ops::f64 ? on_upper_word(site, x[0]) : reciprocal(site, mode, x[0]);
    case "rsqrt"_op: return reciprocal_root(site, mode, x[0]);
    case "abs"_op:
    case "neg"_op: return change_sign(site, mode, x[0]);
    case "min"_op:
    case "max"_op: return minimum_or_maximum(site, mode, x);
    default: return approximation::transcendental(site, mode, x[0]);
  }
}

/// Whether it is among the instructions of `ops/floating.hpp` that compute.
inline bool computes(const ptx::Instruction& instruction) {
  constexpr std::array opcodes{"add"_op,  "sub"_op, "mul"_op, "mad"_op,   "fma"_op, "div"_op,
                               "sqrt"_op, "rcp"_op, "abs"_op, "rsqrt"_op, "neg"_op, "min"_op,
                               "max"_op,  "ex2"_op, "lg2"_op, "sin"_op,   "cos"_op, "tanh"_op};
  return ptx::is_float(instruction.type()) && std::ranges::count(opcodes, instruction.opcode) != 0;
}

inline Values emit(Site& site) {
  if (site.is("copysign"_op)) return {sign_of(site.in[0]) | magnitude(site.in[1])};
  if (!computes(site.instruction)) return {};
  const FloatMode mode = site.form.mode(site.form.type);
  site.loose_nan = mode.format == ops::f32;
  return {elementwise(site, [&](const Values& x) { return clamp(site, mode.format, element(site, mode, x)); })};
}

}  // namespace gpux::detail::host::jit::lanes::floating
