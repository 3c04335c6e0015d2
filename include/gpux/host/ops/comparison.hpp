// Comparisons, classification and selection.
#pragma once

#include <compare>
#include <cstdint>

#include <gpux/host/ops/float_form.hpp>
#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/integer_bits.hpp>
#include <gpux/host/ops/lift.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/host/ops/soft_float.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops::comparison {

/// Whether the instruction's comparison is true of two values in this order.
inline bool accepts(const ptx::Instruction& instruction, std::partial_ordering ordering) {
  if (std::is_lt(ordering)) {
    return has_any(instruction, ".lt"_mod, ".le"_mod, ".ne"_mod, ".lo"_mod, ".ls"_mod, ".ltu"_mod, ".leu"_mod,
                   ".neu"_mod, ".num"_mod);
  }
  if (std::is_gt(ordering)) {
    return has_any(instruction, ".gt"_mod, ".ge"_mod, ".ne"_mod, ".hi"_mod, ".hs"_mod, ".gtu"_mod, ".geu"_mod,
                   ".neu"_mod, ".num"_mod);
  }
  if (std::is_eq(ordering)) {
    return has_any(instruction, ".eq"_mod, ".le"_mod, ".ge"_mod, ".ls"_mod, ".hs"_mod, ".equ"_mod, ".leu"_mod,
                   ".geu"_mod, ".num"_mod);
  }
  return has_any(instruction, ".equ"_mod, ".neu"_mod, ".ltu"_mod, ".leu"_mod, ".gtu"_mod, ".geu"_mod, ".nan"_mod);
}

/// How two values of one of the instruction's types compare.
constexpr std::partial_ordering order_as(const FloatForm& form, ptx::Type type, Bits a, Bits b) {
  if (ptx::is_float(type)) return order(form.mode(type), a, b);
  const IntegerFormat format = integer_format_of(type);
  return format.value(a) <=> format.value(b);
}

/// Compares the first two sources or, if their type is packed, their low or high halves.
inline bool compare(const ptx::Instruction& instruction, const FloatForm& form, const Bits* in, bool high) {
  const ptx::Type type = form.source == ptx::Type::none ? form.type : form.source;
  const auto element = [&](Bits x) { return is_packed(type) ? (high ? x >> 16 : x) & 0xffff : x; };
  return accepts(instruction, order_as(form, type, element(in[0]), element(in[1])));
}

/// Combines a comparison with the third source, if the instruction has one.
inline bool combine(const ptx::Instruction& instruction, bool holds, const Bits* in) {
  if (instruction.has(".and"_mod)) return holds && in[2] != 0;
  if (instruction.has(".or"_mod)) return holds || in[2] != 0;
  return instruction.has(".xor"_mod) ? holds != (in[2] != 0) : holds;
}

/// The second result of `setp` comes from the opposite comparison or, if the type is packed, from the high halves.
inline void set_predicates(const ptx::Instruction& instruction, const FloatForm& form, const Bits* in, Bits* out) {
  const bool holds = compare(instruction, form, in, false);
  out[0] = static_cast<Bits>(combine(instruction, holds, in));
  if (instruction.operands[1].position != 0) return;
  const bool second = is_packed(form.type) ? compare(instruction, form, in, true) : !holds;
  out[1] = static_cast<Bits>(combine(instruction, second, in));
}

/// `set` writes truth as 1.0 or as all ones.
inline void set_value(const ptx::Instruction& instruction, const FloatForm& form, const Bits* in, Bits* out) {
  const Bits truth = ptx::is_float(form.type) ? format_of(form.type).one() : ~Bits{0};
  const auto value = [&](bool high) {
    return combine(instruction, compare(instruction, form, in, high), in) ? truth : 0;
  };
  out[0] = is_packed(form.source) ? (value(true) << 16) | (value(false) & 0xffff) : value(false);
}

constexpr Bits select(Bits a, Bits b, bool first) { return first ? a : b; }

inline Bits select_by_sign(const ptx::Instruction& instruction, Bits a, Bits b, Bits c) {
  return std::is_gteq(order_as(form_of(instruction), instruction.types[1], c, 0)) ? a : b;
}

/// To the GPU, zero is normal.
inline bool is_of_class(const ptx::Instruction& instruction, Bits a) {
  const FloatFormat format = format_of(instruction.type());
  if (format.is_nan(a)) return instruction.has(".notanumber"_mod);
  if (format.is_infinite(a)) return has_any(instruction, ".number"_mod, ".infinite"_mod);
  return has_any(instruction, ".number"_mod, ".finite"_mod, format.is_subnormal(a) ? ".subnormal"_mod : ".normal"_mod);
}

/// Null unless `instruction` is one of these.
inline LaneFunction function_of(const ptx::Instruction& instruction) {
  using enum ptx::Type;
  switch (instruction.opcode) {
    case "setp"_op:
      return specialize<set_predicates, FloatForm{f16}, FloatForm{bf16}, FloatForm{f32}, FloatForm{f64}>(instruction);
    case "set"_op: return in_any_form<set_value>;
    case "selp"_op: return lift<select>;
    case "slct"_op: return lift<select_by_sign>;
    case "testp"_op: return lift<is_of_class>;
    default: return nullptr;
  }
}

}  // namespace gpux::detail::host::ops::comparison
