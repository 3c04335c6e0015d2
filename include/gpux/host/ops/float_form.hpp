// The types and modifiers that shape a floating-point instruction, and copies of a definition for the common ones.
#pragma once

#include <algorithm>

#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/lift.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/host/ops/soft_float.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops {

struct FloatForm {
  ptx::Type type = ptx::Type::none;
  ptx::Type source = ptx::Type::none;  ///< The second type, where the instruction has two.
  Rounding rounding = Rounding::nearest_even;
  bool flushes = false;    ///< `.ftz`
  bool saturates = false;  ///< `.sat`
  bool rectifies = false;  ///< `.relu`
  bool bounded = false;    ///< `.satfinite`

  friend constexpr bool operator==(const FloatForm&, const FloatForm&) = default;

  /// How operands of one of the instruction's types are read and rounded. `rcp.rn.ftz.f64` does not flush.
  [[nodiscard]] constexpr FloatMode mode(ptx::Type of) const {
    return {format_of(of), rounding, flushes && of != ptx::Type::f64};
  }

  /// Applies `.sat`, `.relu` and `.satfinite` to a rounded result.
  [[nodiscard]] constexpr Bits clamp(Bits x) const {
    const FloatFormat format = format_of(type);
    if (format.is_nan(x)) return saturates ? 0 : x;
    if ((saturates || rectifies) && format.is_negative(x)) return 0;
    if (saturates) return std::min(x, format.one());
    return bounded && format.is_infinite(x) ? x - 1 : x;
  }
};

inline Rounding rounding_of(const ptx::Instruction& instruction) {
  if (has_any(instruction, ".rz"_mod, ".rzi"_mod)) return Rounding::toward_zero;
  if (has_any(instruction, ".rm"_mod, ".rmi"_mod)) return Rounding::down;
  if (has_any(instruction, ".rp"_mod, ".rpi"_mod)) return Rounding::up;
  return instruction.has(".rna"_mod) ? Rounding::nearest_away : Rounding::nearest_even;
}

inline FloatForm form_of(const ptx::Instruction& instruction) {
  return {.type = instruction.types[0],
          .source = instruction.types[1],
          .rounding = rounding_of(instruction),
          .flushes = instruction.has(".ftz"_mod),
          .saturates = instruction.has(".sat"_mod),
          .rectifies = instruction.has(".relu"_mod),
          .bounded = instruction.has(".satfinite"_mod)};
}

/// One definition for every form. It runs several times as fast where the compiler knows the form.
using FormFunction = void (*)(const ptx::Instruction&, const FloatForm&, const Bits* in, Bits* out);

template <FormFunction function>
[[gnu::noinline]] void in_any_form(const ptx::Instruction& instruction, const Bits* in, Bits* out) {
  function(instruction, form_of(instruction), in, out);
}

template <FormFunction function, FloatForm form>
[[gnu::flatten, gnu::noinline]] void in_form(const ptx::Instruction& instruction, const Bits* in, Bits* out) {
  function(instruction, form, in, out);
}

/// A copy of `function` for the instruction's form if that is one of the `common` ones, or else the one for all.
template <FormFunction function, FloatForm... common>
LaneFunction specialize(const ptx::Instruction& instruction) {
  const FloatForm form = form_of(instruction);
  LaneFunction chosen = in_any_form<function>;
  ((chosen = form == common ? in_form<function, common> : chosen), ...);
  return chosen;
}

}  // namespace gpux::detail::host::ops
