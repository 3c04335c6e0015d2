// Logic, shifts, bit fields and byte permutations.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include <gpux/host/ops/integer_bits.hpp>
#include <gpux/host/ops/lift.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops::bitwise {

/// The position that `bfind` and `fns` give when there is no such bit.
inline constexpr Bits not_found = 0xffffffff;

constexpr Bits both(Bits a, Bits b) { return a & b; }
constexpr Bits either(Bits a, Bits b) { return a | b; }
constexpr Bits differ(Bits a, Bits b) { return a ^ b; }
constexpr Bits complement(Bits a) { return ~a; }
constexpr bool is_zero(Bits a) { return a == 0; }

/// Each bit of the result is the entry of `table` that the same bits of `a`, `b` and `c` number.
constexpr Bits look_up(Bits a, Bits b, Bits c, Bits table) {
  const auto choose = [](Bits by, Bits ones, Bits zeros) { return (by & ones) | (~by & zeros); };
  const auto by_c = [&](unsigned first) {
    return choose(c, 0 - ((table >> first >> 1) & 1), 0 - ((table >> first) & 1));
  };
  return choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)));
}

/// `lop3.and` and `lop3.or`, which also combine a predicate with whether the result has any bit set.
inline void look_up_and_test(const ptx::Instruction& instruction, const Bits* in, Bits* out) {
  const Bits result = call_with_sources<look_up>(in) & low_bits(32);
  out[1] = instruction.has(".and"_mod) ? both(Bits{result != 0}, in[4]) : either(Bits{result != 0}, in[4]);
  out[0] = result;
}

constexpr Bits shift_left(Bits a, Bits amount) { return amount < 64 ? a << amount : 0; }

template <std::integral T>
constexpr T shift_right(T a, Bits amount) {
  if (std::is_unsigned_v<T> && amount >= width_of<T>) return 0;
  return static_cast<T>(a >> std::min<Bits>(amount, width_of<T> - 1));
}

/// A position or a length in a 32-bit word, under `.clamp` or `.wrap`.
inline unsigned bounded(const ptx::Instruction& instruction, Bits amount) {
  return static_cast<unsigned>(instruction.has(".clamp"_mod) ? std::min<Bits>(amount, 32) : amount % 32);
}

inline Bits funnel_shift(const ptx::Instruction& instruction, Bits low, Bits high, Bits amount) {
  const unsigned shift = bounded(instruction, amount);
  return ((high << 32) | low) >> (instruction.has(".l"_mod) ? 32 - shift : shift);
}

inline Bits mask(const ptx::Instruction& instruction, Bits position, Bits length) {
  return low_bits(bounded(instruction, length)) << bounded(instruction, position);
}

/// Extends the lowest `length` bits of `a`, where `length` may be anything.
template <std::integral T>
constexpr T extend(T a, Bits length) {
  if (length == 0) return 0;
  const IntegerFormat format{static_cast<unsigned>(std::min<Bits>(length, 64)), std::is_signed_v<T>};
  return static_cast<T>(format.extend(static_cast<Bits>(a)));
}

template <std::integral T>
T extend_bounded(const ptx::Instruction& instruction, T a, Bits length) {
  return extend(a, bounded(instruction, length));
}

/// PTX reads one byte of a field's position and length. The GPU does so for 32-bit types only.
template <std::integral T>
using FieldBound = std::conditional_t<width_of<T> == 64, std::uint32_t, std::uint8_t>;

template <std::integral T>
constexpr T extract_field(T a, FieldBound<T> position, FieldBound<T> length) {
  return extend(shift_right(a, position), length);
}

template <std::integral T>
constexpr Bits insert_field(Bits field, Bits into, FieldBound<T> position, FieldBound<T> length) {
  const Bits replaced = shift_left(low_bits(length), position);
  return (shift_left(field, position) & replaced) | (into & ~replaced);
}

constexpr int count_ones(Bits a) { return std::popcount(a); }

template <std::integral T>
constexpr int count_leading_zeros(T a) {
  return std::countl_zero(static_cast<std::make_unsigned_t<T>>(a));
}

/// The position of the highest bit that is not a copy of the sign.
template <std::integral T>
Bits find_highest(const ptx::Instruction& instruction, T a) {
  const auto above = static_cast<unsigned>(count_leading_zeros(std::cmp_less(a, 0) ? static_cast<T>(~a) : a));
  if (above == width_of<T>) return not_found;
  return instruction.has(".shiftamt"_mod) ? above : width_of<T> - 1 - above;
}

template <std::integral T>
constexpr Bits reverse(Bits a) {
  Bits low_halves = ~Bits{0};
  for (unsigned half = 32; half != 0; half /= 2) {
    low_halves ^= low_halves << half;
    a = ((a >> half) & low_halves) | ((a & low_halves) << half);
  }
  return a >> (64 - width_of<T>);
}

/// The position of the `nth` one, counted upward from bit `base` or, if `nth` is negative, downward. The zeroth is
/// `base` itself.
constexpr Bits find_nth(std::uint32_t ones, std::uint32_t base, std::int32_t nth) {
  if (nth == std::numeric_limits<std::int32_t>::min()) return 0;  // As on the GPU, where negating it overflows.
  const int step = nth < 0 ? -1 : 1;
  for (std::int64_t position = base; position >= 0 && position < 32; position += step) {
    if (((ones >> position) & 1) != 0) {
      if (nth == 0 || nth == step) return static_cast<Bits>(position);
      nth -= step;
    }
    if (nth == 0) break;
  }
  return not_found;
}

/// Each digit of `selectors` picks one of the eight bytes of `b` and `a`; from 8 on, copies of that byte's sign.
constexpr Bits permute(Bits a, Bits b, Bits selectors) {
  const Bits bytes = (b << 32) | a;
  Bits result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8, selectors >>= 4) {
    const Bits byte = (bytes >> (8 * (selectors & 7))) & 0xff;
    result |= ((selectors & 8) != 0 ? (byte >> 7) * 0xff : byte) << shift;
  }
  return result;
}

/// A named mode of `prmt` is four sets of selectors, the first in the lowest digits. 0 if it has no mode.
inline Bits selector_sets(const ptx::Instruction& instruction) {
  if (instruction.has(".f4e"_mod)) return 0x6543'5432'4321'3210;
  if (instruction.has(".b4e"_mod)) return 0x0123'7012'6701'5670;
  if (instruction.has(".rc8"_mod)) return 0x3333'2222'1111'0000;
  if (instruction.has(".ecl"_mod)) return 0x3333'3222'3211'3210;
  if (instruction.has(".ecr"_mod)) return 0x3210'2210'1110'0000;
  return instruction.has(".rc16"_mod) ? 0x3232'1010'3232'1010 : 0;
}

inline Bits permute_by_mode(const ptx::Instruction& instruction, Bits a, Bits b, Bits choice) {
  return permute(a, b, selector_sets(instruction) >> (16 * (choice & 3)));
}

/// The function of an instruction on the bits of a `T`, or null.
template <std::integral T>
LaneFunction function_for(const ptx::Instruction& instruction) {
  switch (instruction.opcode) {
    case "shr"_op: return lift<shift_right<T>>;
    case "szext"_op: return lift<extend_bounded<T>>;
    case "bfe"_op: return lift<extract_field<T>>;
    case "bfi"_op: return lift<insert_field<T>>;
    case "clz"_op: return lift<count_leading_zeros<T>>;
    case "bfind"_op: return lift<find_highest<T>>;
    case "brev"_op: return lift<reverse<T>>;
    default: return nullptr;
  }
}

/// Null unless `instruction` is one of these.
inline LaneFunction function_of(const ptx::Instruction& instruction) {
  switch (instruction.opcode) {
    case "and"_op: return lift<both>;
    case "or"_op: return lift<either>;
    case "xor"_op: return lift<differ>;
    case "not"_op: return instruction.type() == ptx::Type::pred ? lift<is_zero> : lift<complement>;
    case "cnot"_op: return lift<is_zero>;
    case "lop3"_op: return has_any(instruction, ".and"_mod, ".or"_mod) ? look_up_and_test : lift<look_up>;
    case "shl"_op: return lift<shift_left>;
    case "shf"_op: return lift<funnel_shift>;
    case "bmsk"_op: return lift<mask>;
    case "popc"_op: return lift<count_ones>;
    case "fns"_op: return lift<find_nth>;
    case "prmt"_op: return selector_sets(instruction) == 0 ? lift<permute> : lift<permute_by_mode>;
    default: return for_integer(instruction.type(), [&]<class T>(T) { return function_for<T>(instruction); });
  }
}

}  // namespace gpux::detail::host::ops::bitwise
