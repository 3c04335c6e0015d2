// The approximate functions, by running the templates of `ops/approximate.hpp` on numbers that write IR.
#pragma once

#include <cstdint>

#include <gpux/host/jit/lanes/float_bits.hpp>
#include <gpux/host/jit/lanes/narrow_float.hpp>
#include <gpux/host/ops/approximate.hpp>

namespace gpux::detail::host::jit::lanes::approximation {

/// Models `approximate::F32Lanes`. A constant learns its builder from the operand beside it.
class Traced {
 public:
  explicit Traced(std::uint32_t constant) : value_(Value{.type = ir::i32}.like(constant)) {}
  explicit Traced(const Value& value) : value_(value) {}

  [[nodiscard]] Value integer() const { return bits(value_); }

  friend Traced operator+(const Traced& a, const Traced& b) { return Traced(sum(a.beside(b), b.beside(a))); }
  friend Traced operator-(const Traced& a, const Traced& b) { return Traced(difference(a.beside(b), b.beside(a))); }
  friend Traced operator*(const Traced& a, const Traced& b) { return Traced(product(a.beside(b), b.beside(a))); }
  friend Traced operator/(const Traced& a, const Traced& b) { return Traced(quotient(a.beside(b), b.beside(a))); }

  friend Traced fma(const Traced& a, const Traced& b, const Traced& c) {
    return Traced(intrinsic("fma", {real(a.beside(b)), real(b.beside(a)), real(c.beside(a.or_else(b)))}));
  }
  friend Traced if_less(const Traced& a, const Traced& b, const Traced& then, const Traced& otherwise) {
    const Traced known = a.or_else(b);
    return Traced(
        select(holds(a.beside(b), "olt", b.beside(a)), real(then.beside(known)), real(otherwise.beside(known))));
  }

  friend Traced add_bits(const Traced& a, const Traced& b) { return Traced(bits(a.beside(b)) + bits(b.beside(a))); }
  friend Traced operator&(const Traced& a, const Traced& b) { return Traced(bits(a.beside(b)) & bits(b.beside(a))); }
  friend Traced operator^(const Traced& a, const Traced& b) { return Traced(bits(a.beside(b)) ^ bits(b.beside(a))); }
  friend Traced operator<<(const Traced& a, unsigned shift) { return Traced(a.integer() << shift); }
  friend Traced operator>>(const Traced& a, unsigned shift) { return Traced(a.integer() >> shift); }

 private:
  [[nodiscard]] Traced or_else(const Traced& other) const { return value_.builder != nullptr ? *this : other; }

  [[nodiscard]] Value beside(const Traced& other) const {
    Value value = value_;
    value.builder = or_else(other).value_.builder;
    return value;
  }

  Value value_;
};

inline Value has_subnormal_power(const Value& a) { return holds(a, "olt", a.like(ops::approximate::bits(-126))); }

/// Takes and gives the bits of an f32. `exact_subnormals` is for where those of the source and result count.
inline Value in_f32(Site& site, const Value& a, bool exact_subnormals) {
  namespace approximate = ops::approximate;
  site.require(site.target.has_fma);
  site.is_long = true;
  const Traced x(site.flushes ? hidden(a) : real(a));
  const bool loses_subnormals = site.flushes && exact_subnormals;
  switch (site.instruction.opcode) {
    case "ex2"_op:
      if (loses_subnormals) site.doubt(has_subnormal_power(a));
      return approximate::ex2(x).integer();
    case "lg2"_op:
      if (loses_subnormals) doubt_below(site, a, ops::f32.smallest_normal());
      return approximate::lg2(x).integer();
    case "sin"_op:
      // The error of so small an angle's turns is subnormal.
      if (site.flushes) doubt_below(site, a, power_of_two(ops::f32, -70));
      return approximate::sin(x).integer();
    case "cos"_op: return approximate::cos(x).integer();
    default: break;
  }
  const Value result = approximate::tanh(x).integer();
  return loses_subnormals ? select(is_smaller(a, ops::f32.smallest_normal()), a, result) : result;
}

/// One that gives what `.ftz` does. Only `lg2` tells a subnormal from zero, and only `ex2` has subnormal results.
inline Value flushing_source(const Site& site, const Value& a) {
  if (site.is("lg2"_op)) return flush(ops::f32, a);
  return site.is("ex2"_op) ? select(has_subnormal_power(a), a.like(ops::approximate::bits(-256)), a) : a;
}

/// `ex2`, `lg2`, `sin`, `cos` and `tanh`. In f32 the result may be any NaN.
inline Value transcendental(Site& site, ops::FloatMode mode, const Value& a) {
  const FloatFormat format = mode.format;
  if (format == ops::f32)
    return in_f32(site, mode.flushes && !site.flushes ? flushing_source(site, a) : a, !mode.flushes);
  const Value result = in_f32(site, widen(site.target, format, a), format == ops::bf16 && !mode.flushes);
  const Value nearest = narrow(site, format, result);
  const Value cut = narrow(site, format, result, Rounding::toward_zero);
  return read(site, mode, select(is_smaller(nearest, format.infinity_bits()), cut, nearest));
}

}  // namespace gpux::detail::host::jit::lanes::approximation
