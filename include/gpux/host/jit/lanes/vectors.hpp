// Small operations on integer lanes, and ways to regroup the lanes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>

#include <gpux/host/jit/lanes/site.hpp>

namespace gpux::detail::host::jit::lanes {

inline unsigned width(const Value& x) { return x.type.bits(); }

inline Value smaller(const Value& a, const Value& b, bool is_signed = false) {
  if (a.is_constant() && b.is_constant()) return select(less(a, b, is_signed), a, b);
  return intrinsic(is_signed ? "smin" : "umin", {a, b});
}

inline Value larger(const Value& a, const Value& b, bool is_signed = false) {
  if (a.is_constant() && b.is_constant()) return select(less(a, b, is_signed), b, a);
  return intrinsic(is_signed ? "smax" : "umax", {a, b});
}

inline Value absolute(const Value& x) { return intrinsic("abs", {x}, {x.builder->constant(ir::i1, 0)}); }
inline Value is_negative(const Value& x) { return less(x, x.like(0), true); }

/// All ones where the top bit is set.
inline Value sign_mask(const Value& x) { return shift_right(x, x.like(width(x) - 1), true); }

/// All ones, as wide as `like`, where the condition holds.
inline Value mask_of(const Value& condition, const Value& like) { return resize(condition, like.type, true); }

/// `-x` where `mask` is all ones, and `x` where it is zero.
inline Value negated_by(const Value& mask, const Value& x) { return (x ^ mask) - mask; }

/// Each bit from `ones` or from `zeros`, as `by` has it.
inline Value blend(const Value& by, const Value& ones, const Value& zeros) {
  if (ones == zeros) return ones;
  if (ones.is(~std::uint64_t{0})) return by | zeros;
  if (zeros.is(~std::uint64_t{0})) return ~by | ones;
  if (ones.is(0)) return ~by & zeros;
  return zeros ^ (by & (ones ^ zeros));
}

/// `count` bits from `first` on, extended.
inline Value field(const Value& x, unsigned first, unsigned count, bool is_signed) {
  if (!is_signed) return (x >> first) & ops::low_bits(count);
  return shift_right(x << (width(x) - first - count), x.like(width(x) - count), true);
}

/// The same bits as more lanes of a narrower element, or fewer of a wider one.
inline Value regroup(const Value& vector, ir::Type element) {
  return bitcast(vector, element.times(vector.type.lanes * width(vector) / element.bits()));
}

using Piecewise = std::function<Value(const Values&)>;

/// For an operation that exists only on vectors of `count` lanes.
inline Value in_pieces(unsigned count, const Values& sources, const Piecewise& operation) {
  const unsigned lanes = lanes_of(sources);
  Values results;
  for (unsigned first = 0; first < std::max(lanes, 1U); first += count) {
    Values pieces;
    for (const Value& x : sources) pieces.push_back(x.is_vector() ? slice(x, first, count) : splat(x, count));
    results.push_back(operation(pieces));
  }
  return lanes == 0 ? extract(results.front(), 0) : ir::concatenate(results);
}

/// Applies an operation on 16-bit lanes to both halves of 32-bit ones.
inline Value on_halves(std::span<const Value> sources, const Piecewise& operation) {
  const unsigned lanes = lanes_of(sources);
  const unsigned words = std::max(lanes, 4U);  // A scalar fills the smallest vector.
  Values halves;
  for (const Value& x : sources) {
    const bool repeats = x.is_constant() && x.bits >> 16 == (x.bits & 0xffff);
    halves.push_back(repeats ? resize(x.builder->constant(ir::i32, x.bits), ir::i16)
                             : regroup(splat(x, words), ir::i16));
  }
  const Value result = regroup(splat(operation(halves), 2 * words), ir::i32);
  return lanes == 0 ? extract(result, 0) : result;
}

/// `operation` on the instruction's sources, or on their halves if its type is packed.
inline Value elementwise(const Site& site, const Piecewise& operation) {
  return ops::is_packed(site.form.type) ? on_halves(site.in, operation) : operation({site.in.begin(), site.in.end()});
}

/// In each 32-bit lane, the product of the signed low halves plus that of the high ones.
inline Value dot_halves(const Target& target, const Value& a, const Value& b) {
  if (!target.is_x86 || (!a.is_vector() && !b.is_vector())) {
    return field(a, 0, 16, true) * field(b, 0, 16, true) + field(a, 16, 16, true) * field(b, 16, 16, true);
  }
  const unsigned count = std::min<unsigned>(target.vector_bits / 32, common_type(a, b).lanes);
  const char* name = count == 4 ? "llvm.x86.sse2.pmadd.wd" : "llvm.x86.avx2.pmadd.wd";
  if (count == 16) name = "llvm.x86.avx512.pmaddw.d.512";
  return in_pieces(count, {a, b}, [&](const Values& x) {
    return a.builder->call(x[0].type, name, {regroup(x[0], ir::i16), regroup(x[1], ir::i16)});
  });
}

/// Bytes `first` and `first + 2` of each 32-bit lane, extended to its halves.
inline Value alternate_bytes(const Value& x, unsigned first, bool is_signed) {
  return on_halves(std::span(&x, 1), [&](const Values& half) { return field(half[0], 8 * first, 8, is_signed); });
}

}  // namespace gpux::detail::host::jit::lanes
