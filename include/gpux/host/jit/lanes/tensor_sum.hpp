// Neighbours in one row of a tensor core's result, as `ops/matrix/product.hpp` and `fused_sum.hpp` define it.
//
// A term is the 32-bit word of A that holds one to four neighbours in the row, and the words of B that it multiplies,
// one in the lane of each column. Both are decoded beforehand into "planes", so that a word of A serves many lanes and
// the words of B serve all rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include <gpux/host/jit/lanes/float_bits.hpp>
#include <gpux/host/jit/lanes/narrow_float.hpp>
#include <gpux/host/ops/matrix/fused_sum.hpp>

namespace gpux::detail::host::jit::lanes::tensor {

using ops::FusedSum;

struct Term {
  Values a;  ///< Scalars.
  Values b;
};

inline Value number(const Value& like, int value) { return like.like(static_cast<std::uint64_t>(value)); }

/// Of a number that `holder` holds and whose own format is `format`. With `distrusts`, a subnormal counts as infinite.
inline Value exponent_of(FloatFormat holder, FloatFormat format, const Value& x, bool distrusts = false) {
  const Value size = magnitude(x);
  const Value exponent = larger((size >> holder.fraction_bits) + number(x, -holder.bias()),
                                number(x, format.smallest_normal_exponent()), true);
  const std::uint64_t first = distrusts ? holder.smallest_normal() : 0;
  const Value is_usable = less(size - first, x.like(holder.infinity_bits() - first), !distrusts);
  return select(equal(size, 0), number(x, FusedSum::zero_exponent),
                select(is_usable, exponent, number(x, FusedSum::non_finite_exponent)));
}

constexpr unsigned count_planes(ptx::Type type) { return ptx::bits_of(type) == 16 ? 3 : 2; }

/// Integers are extended to 16 bits, the even ones and the odd ones. Floats become their exponents, packed as they
/// were, and then each an f32.
inline Values planes_of(const Site& site, ptx::Type type, const Value& words) {
  if (!ptx::is_float(type)) {
    return {alternate_bytes(words, 0, ptx::is_signed(type)), alternate_bytes(words, 1, ptx::is_signed(type))};
  }
  const FloatFormat format = ops::format_of(type);
  if (format == ops::tf32) {
    const Value cut = words & ~ops::low_bits(ops::tf32_padding);
    return {exponent_of(ops::f32, format, cut, site.flushes), cut};
  }
  const Value halves = regroup(words, ir::i16);
  const Value exponents = regroup(exponent_of(format, format, halves, site.flushes && format == ops::bf16), ir::i32);
  if (format == ops::bf16) return {exponents, words << 16, words & 0xffff'0000};
  const auto every_other = [&](unsigned first) {
    return widen(site.target, format, permute(halves, ir::progression(words.type.lanes, first, 2)));
  };
  return {exponents, every_other(0), every_other(1)};
}

inline Value add_integers(const Site& site, std::span<const Term> terms, const Value& addend) {
  Value total = addend.like(0);
  for (const Term& term : terms) {
    total = total + (dot_halves(site.target, term.a[0], term.b[0]) + dot_halves(site.target, term.a[1], term.b[1]));
  }
  return site.has(".satfinite"_mod) ? intrinsic("sadd.sat", {addend, total}) : addend + total;
}

/// Among the products, and the addend, which is the bits of an f32.
inline Value largest_exponent(FloatFormat accumulator, std::span<const Term> terms, const Value& addend) {
  const bool packed = terms.front().b.size() == 3;
  const auto exponents = [&](const Term& term) {
    const Value a = splat(term.a[0], term.b[0].type.lanes);
    return packed ? regroup(a, ir::i16) + regroup(term.b[0], ir::i16) : a + term.b[0];
  };
  Value largest = exponents(terms.front());
  for (const Term& term : terms.subspan(1)) largest = larger(largest, exponents(term), true);
  largest = regroup(largest, ir::i32);
  if (packed) largest = larger(field(largest, 0, 16, true), field(largest, 16, 16, true), true);
  return larger(largest, exponent_of(ops::f32, accumulator, addend), true);
}

struct FloatSum {
  Value bits;   ///< Of an f32, which for an f16 accumulator is rounded to odd.
  Value doubt;  ///< Negative where `bits` may be wrong.
};

/// f32 does for what the definition does in f64, if the largest exponent is not extreme: a product of two 11-bit
/// significands is exact, and what underflows is cut to zero anyway. `addend` is the bits of an f32.
inline FloatSum add_floats(FloatFormat accumulator, std::span<const Term> terms, const Value& addend,
                           const Value& largest) {
  constexpr int kept_bits = FusedSum::kept_bits(16);
  constexpr int lowest = ops::f32.smallest_normal_exponent() + kept_bits + 1;
  constexpr int highest = ops::f32.bias() - 2;
  const Value exponent =
      larger(largest, number(addend, std::max(lowest, FusedSum::lowest_exponent(accumulator))), true);
  const Value scale = (number(addend, ops::f32.bias() + kept_bits) - exponent) << ops::f32.fraction_bits;
  const auto cut = [&](const Value& x) { return cast("fptosi", product(x, scale), ir::i32); };
  const auto frozen = [](const Value& x) { return x.builder->emit(x.type, "freeze " + x.builder->typed(x)); };

  Value products = addend.like(0);
  for (const Term& term : terms) {
    for (std::size_t i = 1; i < term.b.size(); ++i) products = products + cut(product(term.a[i], term.b[i]));
  }
  products = frozen(products);
  const Value last = frozen(cut(addend));
  const Value total = products + last;
  const Value size = absolute(total);
  Value doubt = ((total ^ products) & (total ^ last)) | size | (number(addend, highest) - largest);
  if (accumulator == ops::f32) {
    doubt = doubt | ((largest + number(addend, -lowest)) & (number(addend, FusedSum::zero_exponent / 2) - largest));
  }

  // Without its 25th bit, a number rounds toward zero.
  const Value whole = cast("sitofp", size & ~(size >> 24), ir::f32);
  const Value unit = (exponent + number(addend, ops::f32.bias() - kept_bits)) << ops::f32.fraction_bits;
  const Value result = bits(product(whole, unit)) | sign_of(total);
  if (accumulator == ops::f32) return {result, doubt};
  return {result | resize(~equal(frozen(cast("fptosi", whole, ir::i32)), size), ir::i32), doubt};
}

}  // namespace gpux::detail::host::jit::lanes::tensor
