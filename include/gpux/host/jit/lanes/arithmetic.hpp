// The correctly rounded operations in f32 and f64.
//
// The processor always rounds to nearest. A result in another direction is at most one step away, and the sign of the
// rounding error tells whether to take it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include <gpux/host/jit/lanes/float_bits.hpp>

namespace gpux::detail::host::jit::lanes::arithmetic {

enum class Operation : std::uint8_t { add, subtract, multiply, multiply_add, divide, square_root };
using enum Operation;

inline Value nearest(Site& site, Operation operation, const Values& x) {
  switch (operation) {
    case add: return sum(x[0], x[1]);
    case subtract: return difference(x[0], x[1]);
    case multiply: return product(x[0], x[1]);
    case multiply_add: return fused(site, x[0], x[1], x[2]);
    case divide: return quotient(x[0], x[1]);
    default: return root(x[0]);
  }
}

/// Has the sign of the exact result less `rounded`, the nearest one. The sources are moderate.
inline Value error_of(Site& site, Operation operation, const Values& x, const Value& rounded) {
  switch (operation) {
    case add: return error_of_sum(x[0], x[1], rounded);
    case multiply: return fused(site, x[0], x[1], opposite(rounded));
    case divide: return bits(fused(site, opposite(rounded), x[1], x[0])) ^ sign_of(x[1]);
    case square_root: return fused(site, opposite(rounded), rounded, x[0]);
    default: break;
  }
  // Boldo and Muller's error of a fused multiply-add.
  const Value high = product(x[0], x[1]);
  const Value low = fused(site, x[0], x[1], opposite(high));
  const Value first = sum(x[2], low);
  const Value second = sum(high, first);
  return sum(sum(difference(second, rounded), error_of_sum(high, first, second)), error_of_sum(x[2], low, first));
}

/// Takes the bits of a nearest result to those in the direction of `rounding`.
inline Value step(Rounding rounding, const Value& rounded, const Value& error) {
  const Value zero = constant_like(rounded, 0);
  if (rounding == Rounding::toward_zero) {
    return rounded + mask_of(holds(bits(error) ^ sign_of(rounded), "olt", zero), rounded);
  }
  const Value upward = sign_mask(rounded) | 1;
  if (rounding == Rounding::up) return rounded + select(holds(error, "ogt", zero), upward, zero);
  return rounded - select(holds(error, "olt", zero), upward, zero);
}

/// `fma.rm` with a large positive constant, by which `expf` and its kin take a floor. While the result stays in the
/// constant's binade their difference is exact, and an error that underflows keeps its sign.
inline Value floor_by_constant(Site& site, FloatFormat format, const Values& x) {
  const Value rounded = fused(site, x[0], x[1], x[2]);
  site.doubt(nonzero((bits(rounded) ^ x[2]) >> format.fraction_bits));
  return bits(rounded) + sign_mask(bits(fused(site, x[0], x[1], difference(x[2], rounded))));
}

inline Value directed(Site& site, ops::FloatMode mode, Operation operation, Values x) {
  const FloatFormat format = mode.format;
  if (operation == multiply_add && mode.rounding == Rounding::down && x[2].is_constant() &&
      x[2].bits >= power_of_two(format, format.fraction_bits) && x[2].bits < format.infinity_bits() &&
      format == ops::f32 && mode.flushes == site.flushes) {
    if (site.flushes) x = {hidden(x[0]), hidden(x[1]), x[2]};
    return floor_by_constant(site, format, x);
  }
  site.is_long = true;
  for (const Value& source : x) doubt_extremes(site, format, source);
  if (operation == subtract) {
    operation = add;
    x[1] = x[1] ^ format.sign_bit();
  }
  // Rounding down, a sum that cancels is -0: the opposite of what the opposite sum gives.
  const bool mirrors = mode.rounding == Rounding::down && (operation == add || operation == multiply_add);
  const std::uint64_t mirror = mirrors ? format.sign_bit() : 0;
  x.front() = x.front() ^ mirror;
  x.back() = x.back() ^ mirror;
  const Value rounded = nearest(site, operation, x);
  const Value error = error_of(site, operation, x, rounded);
  const Value result = step(mirrors ? Rounding::up : mode.rounding, bits(rounded), error) ^ mirror;
  if (format != ops::f64 || (operation != divide && operation != square_root)) return result;
  return select(is_nan(format, result), result.like(ops::nan_from(format)), result);
}

/// One instruction of AVX on f64s that fill at most a register, in the manual's order. The first of three is also the
/// result.
inline Value x86_instruction(const std::string& stem, const Values& x) {
  ir::Builder& b = *x[0].builder;
  // Even the assembler of LLVM 19 swaps operands, if it may choose the shorter encoding.
  const bool is_wide = x[0].type.bytes() == 64;
  const std::string mnemonic = concat(is_wide ? "" : "{vex3} ", stem, x[0].is_vector() ? "pd" : "sd");
  const char* operands = x.size() == 3 ? "$3, $2, $0" : "$2, $1, $0";
  std::string constraints = x.size() == 3 ? "=x,0,x,x" : "=x,x,x";
  if (is_wide) std::ranges::replace(constraints, 'x', 'v');
  std::string line =
      concat("call ", x[0].type.text(), " asm \"", mnemonic, ' ', operands, "\", \"", constraints, "\"(");
  for (const Value& operand : x) line += b.typed(operand) + (&operand == &x.back() ? ")" : ", ");
  return b.emit(x[0].type, line + " nounwind readnone");
}

/// An f64 result is the first NaN among the sources, made quiet, on the GPU as on the x86. They differ only in which
/// is first: the GPU takes `b`, `c`, `a`. LLVM would swap operands, so the instructions are named.
inline Value nearest_with_x86_nans(const Target& target, Operation operation, const Values& sources) {
  if (operation == square_root) return hidden(root(hidden(sources[0])));
  const auto is_number = [](const Value& source) { return source.is_constant() && !ops::f64.is_nan(source.bits); };
  const auto write = [&](const Values& x) {
    const auto number = [&](std::uint64_t value) { return real(splat(constant_like(x[0], value), x[0].type.lanes)); };
    switch (operation) {
      case add: return x86_instruction("vadd", {x[1], x[0]});
      case subtract: return x86_instruction("vfnmadd231", {x[0], x[1], number(ops::f64.one())});
      case multiply: return x86_instruction("vmul", {x[1], x[0]});
      case divide: return x86_instruction("vdiv", x);
      default: break;
    }
    if (is_number(sources[2])) return x86_instruction("vfmadd213", x);
    // The x86 takes both factors before `c`.
    const bool may_clash = !is_number(sources[0]) && sources[0] != sources[1] && sources[0] != sources[2];
    const Value a = may_clash ? select(holds(x[2], "ord", x[2]), x[0], number(0)) : x[0];
    return x86_instruction("vfmadd231", {x[2], x[1], a});
  };
  Values reals;
  for (const Value& source : sources) reals.push_back(real(source));
  return lanes_of(reals) == 0 ? write(reals) : in_pieces(target.vector_bits / 64, reals, write);
}

/// Keeps LLVM from finding an operation needless, or from carrying it out, where the processor would flush.
inline Values hidden_sources(Operation operation, Values x) {
  const auto is_harmless = [](const Value& source) {
    const std::uint64_t size = ops::f32.magnitude(source.bits);
    return source.is_constant() && size >= ops::f32.smallest_normal() && size != ops::f32.one();
  };
  if (operation == multiply_add) return {x[0], x[1], hidden(x[2])};
  for (Value& source : x) {
    if (!is_harmless(source) || (&source == &x.back() && is_harmless(x.front()))) source = hidden(source);
  }
  return x;
}

/// Takes and gives bits. In f32 the result may be any NaN.
inline Value compute(Site& site, ops::FloatMode mode, Operation operation, Values x) {
  if (mode.rounding != Rounding::nearest_even) return directed(site, mode, operation, x);
  if (site.flushes && !mode.flushes) {
    for (const Value& source : x) (operation == divide ? doubt_extremes : doubt_small)(site, mode.format, source);
  }
  if (mode.format == ops::f64) {
    if (site.target.has_avx2 && site.target.has_fma) return bits(nearest_with_x86_nans(site.target, operation, x));
    const Value result = nearest(site, operation, x);
    site.doubt(holds(result, "uno", result));
    return bits(result);
  }
  if (!mode.flushes) return bits(nearest(site, operation, x));
  // LLVM would turn a choice between `a + b` and `a` into a sum with -0, which flushes `a`.
  if (site.flushes) return bits(hidden(nearest(site, operation, hidden_sources(operation, x))));

  for (Value& source : x) source = flush(ops::f32, source);
  const Value result = bits(nearest(site, operation, x));
  if (operation == square_root) return result;
  const bool may_round_up =
      operation != add && operation != subtract && (operation != divide || !x[0].is(ops::f32.one()));
  return may_round_up ? flush_rounded(site, result) : flush(ops::f32, result);
}

/// Takes and gives the bits of f32s that hold 16-bit sources. The result rounds to 16 bits as the exact one would.
inline Value compute_for_16_bits(Site& site, FloatFormat format, Operation operation, const Values& x) {
  if (format == ops::bf16 && site.flushes) {
    for (const Value& source : x) doubt_small(site, ops::f32, source);
  }
  if (operation != multiply_add) return bits(nearest(site, operation, x));
  site.is_long = true;
  const Value exact = product(x[0], x[1]);
  if (format == ops::bf16) {
    const std::uint64_t lowest = power_of_two(ops::f32, -126);
    const Value size = magnitude(bits(exact));
    site.doubt(less(size.like(power_of_two(ops::f32, 126) - lowest), size - lowest) &
               nonzero(smaller(magnitude(x[0]), magnitude(x[1]))));
  }
  // Rounding to odd keeps an inexact sum from passing for a tie.
  const Value total = sum(exact, x[2]);
  const Value error = error_of_sum(exact, x[2], total);
  const Value odd = (bits(total) + sign_mask(bits(total) ^ bits(error))) | 1;
  return select(holds(error, "one", constant_like(error, 0)), odd, bits(total));
}

}  // namespace gpux::detail::host::jit::lanes::arithmetic
