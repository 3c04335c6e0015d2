// What an instruction's modifiers ask of a floating-point result.
#pragma once

#include <algorithm>

#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/lift.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/host/ops/soft_float.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops {

inline Rounding rounding_of(const ptx::Instruction& instruction) {
  if (has_any(instruction, ".rz"_mod, ".rzi"_mod)) return Rounding::toward_zero;
  if (has_any(instruction, ".rm"_mod, ".rmi"_mod)) return Rounding::down;
  if (has_any(instruction, ".rp"_mod, ".rpi"_mod)) return Rounding::up;
  return instruction.has(".rna"_mod) ? Rounding::nearest_away : Rounding::nearest_even;
}

/// How `instruction` treats its operands of `type`.
inline FloatMode mode_of(const ptx::Instruction& instruction, ptx::Type type) {
  return {format_of(type), rounding_of(instruction), instruction.has(".ftz"_mod) && type != ptx::Type::f64};
}

/// Applies `.sat`, `.relu` and `.satfinite` to a rounded result.
inline Bits clamp_result(const ptx::Instruction& instruction, FloatFormat format, Bits x) {
  if (!has_any(instruction, ".sat"_mod, ".relu"_mod, ".satfinite"_mod)) return x;
  if (instruction.has(".sat"_mod)) return format.is_nan(x) || format.is_negative(x) ? 0 : std::min(x, format.one());
  if (format.is_nan(x)) return x;
  if (instruction.has(".relu"_mod) && format.is_negative(x)) return 0;
  return instruction.has(".satfinite"_mod) && format.is_infinite(x) ? x - 1 : x;
}

}  // namespace gpux::detail::host::ops
