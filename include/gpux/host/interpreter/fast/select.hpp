// Finds a step's fast path. Each gives the same results and the same faults as the general step that it replaces.
#pragma once

#include <gpux/host/interpreter/fast/floating.hpp>
#include <gpux/host/interpreter/fast/integers.hpp>
#include <gpux/host/interpreter/fast/memory.hpp>
#include <gpux/host/interpreter/fast/predicates.hpp>
#include <gpux/host/interpreter/fast/warps.hpp>

namespace gpux::detail::host::interpreter::fast {

inline Handler select_computation(Step& step) {
  const ptx::Instruction& instruction = *step.instruction;
  if (instruction.type() == ptx::Type::pred) return predicates::select_logic(step);
  switch (instruction.opcode) {
    case "mov"_op: return predicates::select_move<true>(step);
    case "selp"_op: return predicates::select_move<false>(step);
    case "setp"_op: return predicates::select_comparison(step);
    case "cvta"_op:
      return is_plain(step, 2) && step.out[0].width == Width::wide ? elementwise<integers::add<Wide>, rules::add>
                                                                   : nullptr;
    case "cvt"_op:
      if (is_float(instruction.types[0]) || is_float(instruction.types[1])) return floats::select_conversion(step);
      return integers::select_conversion(step);
    default: return is_float(instruction.type()) ? floats::select_arithmetic(step) : integers::select_arithmetic(step);
  }
}

/// Null if it has none. May fill in the step's fields for fast paths.
inline Handler select(Step& step) {
  switch (step.instruction->opcode) {
    case "ld"_op:
    case "ldu"_op:
    case "st"_op: return memory::select_transfer(step);
    case "atom"_op:
    case "red"_op: return memory::select_atomic(step);
    case "shfl"_op: return warps::select_shuffle(step);
    case "bar"_op:
    case "barrier"_op: return warps::select_barrier(step);
    default: return step.lane_function != nullptr && !step.in.empty() ? select_computation(step) : nullptr;
  }
}

}  // namespace gpux::detail::host::interpreter::fast
