// Finds a step's fast path. Each gives the same results and the same faults as the general step that it replaces.
#pragma once

#include <gpux/host/interpreter/fast/floating.hpp>
#include <gpux/host/interpreter/fast/integers.hpp>
#include <gpux/host/interpreter/fast/memory.hpp>
#include <gpux/host/interpreter/fast/predicates.hpp>
#include <gpux/host/interpreter/fast/warps.hpp>

namespace gpux::detail::host::interpreter::fast {

inline Method select_computation(Step& step) {
  const ptx::Instruction& instruction = *step.instruction;
  if (instruction.type() == ptx::Type::pred) return predicates::select_logic(step);
  switch (instruction.opcode) {
    case "mov"_op: return integers::select_move(step);
    case "selp"_op: return predicates::select_choice(step);
    case "setp"_op: return predicates::select_comparison(step);
    case "cvta"_op: return is_plain(step, 2) ? with_rule<integers::add<Wide>, rules::add> : Method{};
    case "cvt"_op:
      if (is_float(instruction.types[0]) || is_float(instruction.types[1])) return floats::select_conversion(step);
      return integers::select_conversion(step);
    default: return is_float(instruction.type()) ? floats::select_arithmetic(step) : integers::select_arithmetic(step);
  }
}

inline Handler select_loop(Step& step, bool is_nan_visible) {
  if (step.lane_function == nullptr || step.in.empty() || step.in.size() > 3) return nullptr;
  const auto width = [&](std::size_t i) { return step.in[i < step.in.size() ? i : 0].width; };
  step.count = static_cast<std::uint8_t>(step.in.size());
  step.a_width = width(0);
  step.b_width = width(1);
  step.c_width = width(2);
  const Method method = select_computation(step);
  step.loop = method.loop;
  step.doubt = method.doubt == Doubt::nan_bits && !is_nan_visible ? Doubt::none : method.doubt;
  return method.loop != nullptr ? method.run : nullptr;
}

inline Handler select(Step& step, bool is_nan_visible) {
  switch (step.instruction->opcode) {
    case "ld"_op:
    case "ldu"_op:
    case "st"_op: return memory::select_transfer(step);
    case "atom"_op:
    case "red"_op: return memory::select_atomic(step);
    case "shfl"_op: return warps::select_shuffle(step);
    case "bar"_op:
    case "barrier"_op: return warps::select_barrier(step);
    default: return select_loop(step, is_nan_visible);
  }
}

/// Gives a general step its fast path, if it has one. `is_nan_visible` tells whether the bits of a NaN result matter.
inline void speed_up(Step& step, bool is_nan_visible) {
  if (const Handler handler = select(step, is_nan_visible)) step.run = handler;
}

}  // namespace gpux::detail::host::interpreter::fast
