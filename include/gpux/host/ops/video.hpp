// The scalar and SIMD video instructions.
#pragma once

#include <algorithm>
#include <cstdint>

#include <gpux/host/ops/bitwise.hpp>
#include <gpux/host/ops/comparison.hpp>
#include <gpux/host/ops/integer_bits.hpp>
#include <gpux/host/ops/lift.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops::video {

/// Wide enough for every intermediate result.
using Value = std::int64_t;

enum class Kind : std::uint8_t {
  none,
  add,
  subtract,
  average,
  distance,
  minimum,
  maximum,
  compare,
  shift_left,
  shift_right,
};

constexpr Kind kind_of(ptx::Opcode opcode) {
  // clang-format off
  switch (opcode) {
    case "vadd"_op: case "vadd2"_op: case "vadd4"_op: return Kind::add;
    case "vsub"_op: case "vsub2"_op: case "vsub4"_op: return Kind::subtract;
    case "vavrg2"_op: case "vavrg4"_op: return Kind::average;
    case "vabsdiff"_op: case "vabsdiff2"_op: case "vabsdiff4"_op: return Kind::distance;
    case "vmin"_op: case "vmin2"_op: case "vmin4"_op: return Kind::minimum;
    case "vmax"_op: case "vmax2"_op: case "vmax4"_op: return Kind::maximum;
    case "vset"_op: case "vset2"_op: case "vset4"_op: return Kind::compare;
    case "vshl"_op: return Kind::shift_left;
    case "vshr"_op: return Kind::shift_right;
    default: return Kind::none;
  }
  // clang-format on
}

constexpr bool is_shift(Kind kind) { return kind == Kind::shift_left || kind == Kind::shift_right; }

inline Value operate(const ptx::Instruction& instruction, Kind kind, Value a, Value b) {
  switch (kind) {
    case Kind::add: return a + b;
    case Kind::subtract: return a - b;
    case Kind::average: return (a + b + Value{a + b >= 0}) >> 1;
    case Kind::distance: return a < b ? b - a : a - b;
    case Kind::minimum: return std::min(a, b);
    case Kind::maximum: return std::max(a, b);
    case Kind::compare: return Value{comparison::accepts(instruction, a <=> b)};
    case Kind::shift_left: return a << bitwise::bounded(instruction, static_cast<Bits>(b));
    case Kind::shift_right: return a >> bitwise::bounded(instruction, static_cast<Bits>(b));
    case Kind::none: break;
  }
  return 0;
}

/// Which of the result and the first two sources are signed.
struct Signs {
  bool result, a, b;
};

/// A comparison names no type for its result, and the assembler uses that of `a`.
inline Signs signs_of(const ptx::Instruction& instruction) {
  const auto is_signed = [&](unsigned i) { return ptx::is_signed(instruction.types[i]); };
  if (instruction.types[2] == ptx::Type::none) return {is_signed(0), is_signed(0), is_signed(1)};
  return {is_signed(0), is_signed(1), is_signed(2)};
}

/// The byte, half or word of a scalar instruction's source that its selector names.
constexpr Value part(Bits source, const ptx::Operand& operand, bool is_signed) {
  const unsigned bits = operand.selector.element_bits;
  return IntegerFormat{bits == 0 ? 32 : bits, is_signed}.extend(source >> (bits * operand.selector.digits[0]));
}

// The hardware no longer has scalar video instructions, and what the assembler makes of them strays from the manual.
// The next functions follow the assembler.

/// The manual clamps to the range of the result, or of its selected part. In fact a shift keeps 34 bits and ignores the
/// part, a negative value overflows a part upward, and an unsigned word has no upper limit.
constexpr Value saturate(Kind kind, Value value, unsigned part_bits, bool is_signed) {
  const IntegerFormat word{32, is_signed};
  if (is_shift(kind)) {
    const Value shifted = IntegerFormat{34, true}.extend(static_cast<Bits>(value));
    return static_cast<std::int32_t>(word.saturate(shifted));
  }
  if (part_bits != 0) {
    const auto highest = static_cast<Value>(IntegerFormat{part_bits, is_signed}.highest());
    return value < 0 ? highest : std::min(value, highest);
  }
  return is_signed ? static_cast<Value>(word.saturate(value)) : std::max<Value>(value, 0);
}

/// `.h1` receives the high half of `value`, where the manual has the low half.
constexpr Bits merge(Bits value, ptx::Selector selector, Bits into) {
  const unsigned position = selector.element_bits * selector.digits[0];
  const Bits field = selector.element_bits == 16 ? value >> position : value;
  return bitwise::insert_field<std::uint32_t>(field, into, static_cast<std::uint8_t>(position), selector.element_bits);
}

/// The secondary `.min` and `.max`, before which a sum or a difference wraps to 32 signed bits.
inline Bits bound(const ptx::Instruction& instruction, Kind kind, Value value, Bits c, bool is_signed) {
  if (kind == Kind::add || kind == Kind::subtract) value = static_cast<std::int32_t>(value);
  const Value limit = IntegerFormat{32, is_signed}.extend(c);
  const bool below = is_signed ? value < limit : static_cast<Bits>(value) < c;
  return below == instruction.has(".min"_mod) ? static_cast<Bits>(value) : c;
}

inline void scalar(const ptx::Instruction& instruction, const Bits* in, Bits* out) {
  const Kind kind = kind_of(instruction.opcode);
  const Signs signs = signs_of(instruction);
  const auto& operands = instruction.operands;
  const ptx::Selector target = operands[0].selector;
  Value value = operate(instruction, kind, part(in[0], operands[1], signs.a), part(in[1], operands[2], signs.b));
  if (instruction.has(".sat"_mod)) value = saturate(kind, value, target.element_bits, signs.result);

  const auto bits = static_cast<Bits>(value);
  if (has_any(instruction, ".min"_mod, ".max"_mod)) {
    out[0] = bound(instruction, kind, value, in[2], signs.result);
  } else if (instruction.has(".add"_mod)) {
    out[0] = bits + in[2];
  } else {
    out[0] = target.count != 0 ? merge(bits, target, in[2]) : bits;
  }
}

/// `vmad`. Unlike the manual, the assembler takes all three 32-bit values as signed.
inline Bits multiply_add(const ptx::Instruction& instruction, Bits a, Bits b, Bits c) {
  const Signs signs = signs_of(instruction);
  const auto& operands = instruction.operands;
  const bool negates_product = operands[1].negated != operands[2].negated;
  const Value product = Value{static_cast<std::int32_t>(part(a, operands[1], signs.a))} *
                        static_cast<std::int32_t>(part(b, operands[2], signs.b));
  const Value addend = static_cast<std::int32_t>(c);
  Value sum = (negates_product ? -product : product) + (operands[3].negated ? -addend : addend);
  if (instruction.has(".po"_mod)) ++sum;
  const IntegerFormat result{32, signs.a || signs.b || negates_product || operands[3].negated};
  if (has_any(instruction, ".shr7"_mod, ".shr15"_mod)) {
    const unsigned scale = instruction.has(".shr7"_mod) ? 7 : 15;
    sum = IntegerFormat{64 - scale, result.is_signed}.extend(static_cast<Bits>(sum) >> scale);
  }
  return instruction.has(".sat"_mod) ? result.saturate(sum) : static_cast<Bits>(sum);
}

/// Whether a SIMD instruction writes, or adds up, this lane of its result.
constexpr bool is_selected(ptx::Selector mask, unsigned lane) {
  bool selected = mask.count == 0;
  for (unsigned i = 0; i < mask.count; ++i) selected = selected || mask.digits[i] == lane;
  return selected;
}

/// Each source picks its lanes among those of `b` and `a` together. The results are merged into `c` or added to it.
template <unsigned lanes>
Bits simd(const ptx::Instruction& instruction, Bits a, Bits b, Bits c) {
  constexpr unsigned bits = 32 / lanes;
  const Kind kind = kind_of(instruction.opcode);
  const Signs signs = signs_of(instruction);
  const auto element = [&](unsigned source, unsigned lane, bool is_signed) {
    const ptx::Selector selector = instruction.operands[1 + source].selector;
    const unsigned index = selector.count != 0 ? selector.digits[lane] : (source * lanes) + lane;
    return IntegerFormat{bits, is_signed}.extend(((b << 32) | a) >> (bits * index));
  };
  for (unsigned lane = 0; lane < lanes; ++lane) {
    if (!is_selected(instruction.operands[0].selector, lane)) continue;
    const Value value = operate(instruction, kind, element(0, lane, signs.a), element(1, lane, signs.b));
    const Bits result =
        instruction.has(".sat"_mod) ? IntegerFormat{bits, signs.result}.saturate(value) : static_cast<Bits>(value);
    c = instruction.has(".add"_mod) ? c + result : bitwise::insert_field<Bits>(result, c, bits * lane, bits);
  }
  return c;
}

/// Null unless `instruction` is a video instruction.
inline LaneFunction function_of(const ptx::Instruction& instruction) {
  if (instruction.opcode == "vmad"_op) return lift<multiply_add>;
  if (kind_of(instruction.opcode) == Kind::none) return nullptr;
  switch (ptx::name_of(instruction.opcode).back()) {
    case '2': return lift<simd<2>>;
    case '4': return lift<simd<4>>;
    default: return scalar;
  }
}

}  // namespace gpux::detail::host::ops::video
