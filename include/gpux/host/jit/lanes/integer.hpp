// Integer arithmetic, with and without the carry flag, as `ops/integer.hpp` defines it.
#pragma once

#include <cstddef>
#include <cstdint>

#include <gpux/host/jit/lanes/division.hpp>
#include <gpux/host/jit/lanes/product.hpp>
#include <gpux/host/jit/lanes/vectors.hpp>

namespace gpux::detail::host::jit::lanes::integer {

inline Value add(const Site& site, const Value& a, const Value& b) {
  return site.has(".sat"_mod) ? intrinsic("sadd.sat", {a, b}) : a + b;
}

/// Of the first two sources.
inline Value product(const Site& site, bool is_signed) {
  const Value& a = site.in[0];
  const Value& b = site.in[1];
  const bool high = site.has(".hi"_mod);
  if (site.is("mul24"_op) || site.is("mad24"_op)) {
    // Moving each factor up by 8 bits leaves bits 16 to 47 of the product in the upper half.
    if (high) return multiply_high(site.target, a << 8, b << 8, is_signed);
    return field(a, 0, 24, is_signed) * field(b, 0, 24, is_signed);
  }
  if (site.has(".wide"_mod)) return multiply_wide(a, b, is_signed);
  return high ? multiply_high(site.target, a, b, is_signed) : a * b;
}

inline Values with_carry(const Site& site, bool is_signed) {
  const bool subtracts = site.is("sub"_op) || site.is("subc"_op);
  const bool multiplies = site.is("mad"_op) || site.is("madc"_op);
  const std::size_t last = multiplies ? 2 : 1;
  const Value first = multiplies ? product(site, is_signed) : site.in[0];
  const Value& second = site.in[last];
  const Value partial = subtracts ? first - second : first + second;
  const Value wrapped = subtracts ? less(first, second) : less(partial, first);
  // A subtraction's flag is set when it did not borrow.
  const auto flag = [&](const Value& x) { return subtracts ? ~x : x; };
  Values results{partial, flag(wrapped)};
  if (site.in.size() > last + 1) {
    const Value carry = resize(flag(site.in.back()), first.type);
    const Value total = subtracts ? partial - carry : partial + carry;
    results = {total, flag(wrapped | (subtracts ? less(partial, total) : less(total, partial)))};
  }
  if (!site.has(".cc"_mod)) results.pop_back();
  return results;
}

inline Value extremum(const Site& site, const Value& a, const Value& b, bool is_signed) {
  const Value chosen = site.is("min"_op) ? smaller(a, b, is_signed) : larger(a, b, is_signed);
  return site.has(".relu"_mod) ? larger(chosen, chosen.like(0), true) : chosen;
}

inline Value dot_product(const Site& site) {
  const bool a_is_signed = ptx::is_signed(site.instruction.types[0]);
  const bool b_is_signed = ptx::is_signed(site.instruction.types[1]);
  const Value& a = site.in[0];
  const Value& b = site.in[1];
  Value sum = site.in[2];
  for (unsigned i = 0; i < 2; ++i) {
    if (site.is("dp4a"_op)) {
      sum = sum + dot_halves(site.target, alternate_bytes(a, i, a_is_signed), alternate_bytes(b, i, b_is_signed));
    } else {
      sum = sum + field(a, 16 * i, 16, a_is_signed) * field(b, (site.has(".hi"_mod) ? 16 : 0) + 8 * i, 8, b_is_signed);
    }
  }
  return sum;
}

inline Values emit(Site& site) {
  if (ptx::is_float(site.form.type)) return {};
  const bool is_signed = ptx::is_signed(site.form.type);
  const auto in = site.in;
  if (site.has(".cc"_mod)) return with_carry(site, is_signed);
  switch (site.instruction.opcode) {
    case "addc"_op:
    case "subc"_op:
    case "madc"_op: return with_carry(site, is_signed);
    case "add"_op: return {elementwise(site, [&](const Values& x) { return add(site, x[0], x[1]); })};
    case "sub"_op: return {site.has(".sat"_mod) ? intrinsic("ssub.sat", {in[0], in[1]}) : in[0] - in[1]};
    case "mul"_op:
    case "mul24"_op: return {product(site, is_signed)};
    case "mad"_op:
    case "mad24"_op: return {add(site, product(site, is_signed), in[2])};
    case "sad"_op: return {larger(in[0], in[1], is_signed) - smaller(in[0], in[1], is_signed) + in[2]};
    case "div"_op:
    case "rem"_op: return {division::divide(site, in[0], in[1], is_signed)};
    case "abs"_op: return {absolute(in[0])};
    case "neg"_op: return {-in[0]};
    case "min"_op:
    case "max"_op: return {elementwise(site, [&](const Values& x) { return extremum(site, x[0], x[1], is_signed); })};
    case "dp2a"_op:
    case "dp4a"_op: return {dot_product(site)};
    default: return {};
  }
}

}  // namespace gpux::detail::host::jit::lanes::integer
