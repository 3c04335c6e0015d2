// Integer arithmetic, with and without the carry flag.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <gpux/host/ops/integer_bits.hpp>
#include <gpux/host/ops/lift.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops::integer {

// The low bits of these results depend on neither width nor sign.
constexpr Bits add(Bits a, Bits b) { return a + b; }
constexpr Bits subtract(Bits a, Bits b) { return a - b; }
constexpr Bits negate(Bits a) { return 0 - a; }
constexpr Bits multiply_low(Bits a, Bits b) { return a * b; }

constexpr Bits add_saturated(std::int32_t a, std::int32_t b) { return IntegerFormat{32, true}.saturate(Int128{a} + b); }
constexpr Bits subtract_saturated(std::int32_t a, std::int32_t b) {
  return IntegerFormat{32, true}.saturate(Int128{a} - b);
}

template <std::integral T>
constexpr Bits multiply_wide(T a, T b) {
  return static_cast<Bits>(a) * static_cast<Bits>(b);
}

template <std::integral T>
constexpr Bits multiply_high(T a, T b) {
  return static_cast<Bits>((static_cast<Uint128>(a) * static_cast<Uint128>(b)) >> width_of<T>);
}

/// The 48-bit product of the operands' low 24 bits, without its lowest `dropped` bits.
template <bool is_signed, unsigned dropped>
constexpr Bits multiply_24(Bits a, Bits b) {
  constexpr IntegerFormat format{24, is_signed};
  return static_cast<Bits>((format.extend(a) * format.extend(b)) >> dropped);
}

template <std::integral T>
constexpr bool overflows_division(T a, T b) {
  return std::is_signed_v<T> && a == std::numeric_limits<T>::min() && b == static_cast<T>(-1);
}

/// PTX leaves division by zero open; the hardware gives all ones.
template <std::integral T>
constexpr T divide(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  return overflows_division(a, b) ? a : static_cast<T>(a / b);
}

template <std::integral T>
constexpr T remainder(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  return overflows_division(a, b) ? T{0} : static_cast<T>(a % b);
}

template <std::integral T>
constexpr Bits distance(T a, T b) {
  return static_cast<Bits>(std::max(a, b)) - static_cast<Bits>(std::min(a, b));
}

template <std::integral T>
constexpr Bits absolute(T a) {
  return distance(a, T{0});
}

/// `min` and `max`.
template <std::integral T>
T extremum(const ptx::Instruction& instruction, T a, T b) {
  const T chosen = instruction.opcode == "min"_op ? std::min(a, b) : std::max(a, b);
  return instruction.has(".relu"_mod) ? std::max(chosen, T{0}) : chosen;
}

/// `operation` on the first two sources, added to the third.
template <auto operation, auto sum = add>
constexpr Bits accumulate(Bits a, Bits b, Bits c) {
  return sum(AnySource{operation(AnySource{a}, AnySource{b})}, AnySource{c});
}

/// `dp4a`, and `dp2a`, whose two halves of `a` meet the low or the high two bytes of `b`.
inline Bits dot_product(const ptx::Instruction& instruction, Bits a, Bits b, Bits c) {
  const IntegerFormat of_a{instruction.opcode == "dp4a"_op ? 8U : 16U, ptx::is_signed(instruction.types[0])};
  const IntegerFormat of_b{8, ptx::is_signed(instruction.types[1])};
  if (instruction.has(".hi"_mod)) b >>= 16;
  for (unsigned i = 0; i * of_a.bits < 32; ++i) {
    c += static_cast<Bits>(of_a.extend(a >> (i * of_a.bits)) * of_b.extend(b >> (i * of_b.bits)));
  }
  return c;
}

/// `addc`, `subc`, `madc` and all that have `.cc`. As in the hardware, a subtraction adds the complement, so that its
/// flag is set when it did *not* borrow. That shows only in a chain that mixes additions and subtractions.
template <std::integral T>
void with_carry(const ptx::Instruction& instruction, const Bits* in, Bits* out) {
  const ptx::Opcode opcode = instruction.opcode;
  const bool subtracts = opcode == "sub"_op || opcode == "subc"_op;
  const bool reads_flag = opcode == "addc"_op || opcode == "subc"_op || opcode == "madc"_op;
  Bits first = *in++;
  if (opcode == "mad"_op || opcode == "madc"_op) {
    const Bits factor = *in++;
    first = instruction.has(".hi"_mod) ? multiply_high(static_cast<T>(first), static_cast<T>(factor)) : first * factor;
  }
  const Bits second = subtracts ? ~in[0] : in[0];
  constexpr Bits mask = low_bits(width_of<T>);
  const Uint128 sum = Uint128{first & mask} + (second & mask) + (reads_flag ? in[1] : Bits{subtracts});
  out[0] = static_cast<Bits>(sum);
  if (instruction.has(".cc"_mod)) out[1] = static_cast<Bits>(sum >> width_of<T>);
}

/// The function of a multiplication, or of the multiply-add that is built on it.
template <auto multiply>
LaneFunction product_function(const ptx::Instruction& instruction) {
  return instruction.opcode == "mul"_op || instruction.opcode == "mul24"_op ? lift<multiply>
                                                                            : lift<accumulate<multiply>>;
}

/// The function of an integer instruction of type `T`, or null.
template <std::integral T>
LaneFunction function_for(const ptx::Instruction& instruction) {
  if (instruction.has(".cc"_mod)) return with_carry<T>;
  const bool saturates = instruction.has(".sat"_mod);
  const bool high = instruction.has(".hi"_mod);
  switch (instruction.opcode) {
    case "addc"_op:
    case "subc"_op:
    case "madc"_op: return with_carry<T>;
    case "add"_op: return saturates ? lift<add_saturated> : elementwise<lift<add>>(instruction);
    case "sub"_op: return saturates ? lift<subtract_saturated> : lift<subtract>;
    case "mul"_op:
    case "mad"_op:
      if (saturates) return lift<accumulate<multiply_high<std::int32_t>, add_saturated>>;
      if (instruction.has(".wide"_mod)) return product_function<multiply_wide<T>>(instruction);
      return high ? product_function<multiply_high<T>>(instruction) : product_function<multiply_low>(instruction);
    case "mul24"_op:
    case "mad24"_op:
      if (saturates) return lift<accumulate<multiply_24<true, 16>, add_saturated>>;
      return high ? product_function<multiply_24<std::is_signed_v<T>, 16>>(instruction)
                  : product_function<multiply_24<std::is_signed_v<T>, 0>>(instruction);
    case "sad"_op: return lift<accumulate<distance<T>>>;
    case "div"_op: return lift<divide<T>>;
    case "rem"_op: return lift<remainder<T>>;
    case "abs"_op: return lift<absolute<T>>;
    case "neg"_op: return lift<negate>;
    case "min"_op:
    case "max"_op: return elementwise<lift<extremum<T>>>(instruction);
    case "dp2a"_op:
    case "dp4a"_op: return lift<dot_product>;
    default: return nullptr;
  }
}

/// Null unless `instruction` is integer arithmetic.
inline LaneFunction function_of(const ptx::Instruction& instruction) {
  if (ptx::is_float(instruction.type())) return nullptr;
  return for_integer(instruction.type(), [&]<class T>(T) { return function_for<T>(instruction); });
}

}  // namespace gpux::detail::host::ops::integer
