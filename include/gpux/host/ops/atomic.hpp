// What `atom` and `red` leave in memory.
#pragma once

#include <gpux/host/ops/float_format.hpp>
#include <gpux/host/ops/floating.hpp>
#include <gpux/host/ops/integer_bits.hpp>
#include <gpux/host/ops/lift.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/host/ops/soft_float.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops {

/// Global memory has adders of its own, which flush f32 subnormals and pass an f64 NaN on as it is. In shared memory
/// an ordinary addition runs in a loop.
inline Bits atomic_float_update(const ptx::Instruction& instruction, bool global, Bits old, Bits operand) {
  const FloatFormat format = format_of(instruction.type());
  if (!instruction.has(".add"_mod)) return floating::extremum({format}, instruction.has(".min"_mod), old, operand);
  if (global && format == f64 && f64.is_nan(operand)) return operand;
  if (global && format == f64 && f64.is_nan(old)) return old;
  return add({.format = format, .flushes = global && format == f32}, operand, old);
}

inline Bits atomic_integer_update(const ptx::Instruction& instruction, Bits old, Bits operand, Bits replacement) {
  if (instruction.has(".add"_mod)) return old + operand;
  if (instruction.has(".cas"_mod)) return old == operand ? replacement : old;
  if (instruction.has(".exch"_mod)) return operand;
  if (instruction.has(".and"_mod)) return old & operand;
  if (instruction.has(".or"_mod)) return old | operand;
  if (instruction.has(".xor"_mod)) return old ^ operand;
  if (instruction.has(".inc"_mod)) return old >= operand ? 0 : old + 1;
  if (instruction.has(".dec"_mod)) return old == 0 || old > operand ? operand : old - 1;
  const IntegerFormat format = integer_format_of(instruction.type());
  return (format.value(old) < format.value(operand)) == instruction.has(".min"_mod) ? old : operand;
}

/// The new value of one element of the instruction's type, of up to 64 bits; the bits above it are zero. `actual_space`
/// is where the element lies, also if its address was generic. Only `.cas` reads `replacement`.
inline Bits atomic_update(const ptx::Instruction& instruction, ptx::Space actual_space, Bits old, Bits operand,
                          Bits replacement) {
  const ptx::Type type = instruction.type();
  if (!ptx::is_float(type)) {
    return atomic_integer_update(instruction, old, operand, replacement) & low_bits(ptx::bits_of(type));
  }
  const bool global = actual_space == ptx::Space::global;
  if (!is_packed(type)) return atomic_float_update(instruction, global, old, operand);
  return (atomic_float_update(instruction, global, old >> 16, operand >> 16) << 16) |
         atomic_float_update(instruction, global, old & 0xffff, operand & 0xffff);
}

}  // namespace gpux::detail::host::ops
