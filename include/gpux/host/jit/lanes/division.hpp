// Integer division, which no vector unit has.
#pragma once

#include <bit>
#include <cstdint>

#include <gpux/host/jit/lanes/product.hpp>
#include <gpux/host/jit/lanes/vectors.hpp>

namespace gpux::detail::host::jit::lanes::division {

/// Of unsigned 32-bit numbers. A quotient in f64 is never rounded up to a whole number.
inline Value quotient_in_f64(const Value& a, const Value& b) {
  return cast("fptoui", binary("fdiv", cast("uitofp", a, ir::f64), cast("uitofp", b, ir::f64)), ir::i32);
}

/// Of unsigned numbers, where `b` is not zero.
inline Value divide_magnitudes(const Target& target, const Value& a, const Value& b, bool wants_remainder) {
  if (!common_type(a, b).is_vector()) return binary(wants_remainder ? "urem" : "udiv", a, b);
  if (b.is_vector()) {
    const Value quotient = quotient_in_f64(a, b);
    return wants_remainder ? a - quotient * b : quotient;
  }
  // The reciprocal cannot trap, so LLVM moves it out of loops. The estimate is at most one too small.
  const Value estimate = multiply_high(target, a, quotient_in_f64(b.like(0xffff'ffff), b), false);
  const Value rest = a - estimate * b;
  return wants_remainder ? smaller(rest, rest - b) : estimate - mask_of(compare("icmp uge", rest, b), a);
}

inline Value divide(Site& site, const Value& a, const Value& b, bool is_signed) {
  const bool wants_remainder = site.is("rem"_op);
  site.is_long = b.is_vector() || (width(a) == 64 && !(b.is_constant() && std::has_single_bit(b.bits)));
  if (b.is(0)) return b.like(~std::uint64_t{0});
  if (b.is_constant()) {
    if (!is_signed) return binary(wants_remainder ? "urem" : "udiv", a, b);
    if (b.as_signed() == -1) return wants_remainder ? a.like(0) : -a;
    return binary(wants_remainder ? "srem" : "sdiv", a, b);
  }
  Value dividend = is_signed ? absolute(a) : a;
  Value divisor = is_signed ? absolute(b) : b;
  if (common_type(a, b).is_vector()) {
    if (width(a) == 64) site.doubt(nonzero(resize((dividend | divisor) >> 32, ir::i32)));
    dividend = resize(dividend, ir::i32);
    divisor = resize(divisor, ir::i32);
  }
  divisor = larger(divisor, divisor.like(1));
  Value result = resize(divide_magnitudes(site.target, dividend, divisor, wants_remainder), a.type);
  if (is_signed) result = negated_by(sign_mask(wants_remainder ? a : a ^ b), result);
  return result | mask_of(equal(b, 0), b);
}

}  // namespace gpux::detail::host::jit::lanes::division
