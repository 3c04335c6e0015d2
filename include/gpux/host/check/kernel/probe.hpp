// Follows undefined bits through any instruction, by running it on other values of them and seeing what changes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <gpux/host/check/kernel/taint.hpp>
#include <gpux/host/interpreter/general/lanewise.hpp>

namespace gpux::detail::host::check {

inline constexpr unsigned probe_count = 4;

/// Zero, a NaN, and a large number of each sign, in any type. Operands take them in different orders, so that the
/// difference of two undefined values varies too.
inline Bits probed(Bits value, Bits undefined, unsigned probe, std::size_t operand) {
  constexpr std::array<Bits, probe_count> patterns{0, ~Bits{0}, 0x7B7B'7B7B'7B7B'7B7B, 0xF5F5'F5F5'F5F5'F5F5};
  return (value & ~undefined) | (patterns[(probe + operand) % probe_count] & undefined);
}

/// Whether it is of the kind that compilers copy, pack and unpack structures with.
inline bool only_moves_bits(const ptx::Instruction& instruction) {
  switch (instruction.opcode) {
    case "mov"_op:
    case "selp"_op:
    case "and"_op:
    case "or"_op:
    case "shl"_op:
    case "shr"_op:
    case "shf"_op:
    case "prmt"_op:
    case "bfe"_op:
    case "bfi"_op:
    case "lop3"_op:
    case "shfl"_op:
    case "ldmatrix"_op:
    case "stmatrix"_op:
    case "movmatrix"_op: return true;
    case "wmma"_op: return !instruction.has(".mma"_mod);
    case "cvt"_op:
      return !is_float(instruction.types[0]) && !is_float(instruction.types[1]) && !instruction.has(".sat"_mod);
    default: return false;
  }
}

/// The taint of a result of which the probes changed the bits `changed`. A few probes do not reach all the bits that
/// arithmetic can: in an integer any above the lowest, in a float any of the number's.
inline Taint taint_of_result(const ptx::Instruction& instruction, ptx::Type type, Bits changed, OriginId origin) {
  if (changed == 0 || only_moves_bits(instruction)) return {changed, origin};
  if (instruction.opcode == "xor"_op || instruction.opcode == "not"_op) return {changed, origin | computed};
  if (name_of(type).ends_with("16x2"))
    return {((changed & 0xFFFF) != 0 ? 0xFFFFU : 0U) | (changed >> 16 != 0 ? 0xFFFF'0000U : 0U), origin | computed};
  return {is_float(type) ? ~Bits{0} : changed | (0 - changed), origin | computed};
}

using interpreter::general::LaneValues;

/// Moves two integers as far apart as their undefined bits allow, each way, and then as close together. If the three
/// compare alike, all do: compilers test a bit field by comparing its whole word.
inline void probe_comparison(ptx::Type type, const LaneValues& undefined, unsigned probe, LaneValues& in) {
  const auto fill = [&](std::size_t i, Bits bits) { in[i] = (in[i] & ~undefined[i]) | (bits & undefined[i]); };
  const Bits least = is_signed(type) ? Bits{1} << (bits_of(type) - 1) : 0;
  const Bits extreme = probe == 0 ? least : ~least;
  fill(0, probe < 2 ? extreme : in[1]);
  fill(1, probe < 2 ? ~extreme : in[0]);
}

/// No probe need hit the float that is looked for, so all results change. Of a pair, each half has its own.
inline LaneValues changed_by_comparing_floats(const ptx::Instruction& instruction, Bits undefined) {
  if (instruction.opcode != "setp"_op || !name_of(instruction.type()).ends_with("x2")) return {~Bits{0}, ~Bits{0}};
  return {(undefined & 0xFFFF) != 0 ? ~Bits{0} : 0, undefined >> 16 != 0 ? ~Bits{0} : 0};
}

/// For a step that has a lane function.
inline void propagate(Block& block, RegisterTaints& taints, const Step& step, unsigned thread) {
  LaneValues values{};
  LaneValues undefined{};
  Taint any;
  for (std::size_t i = 0; i < step.in.size(); ++i) {
    const Taint taint = taints.of(step.in[i], thread);
    values[i] = block.registers.read(step.in[i], thread);
    any.bits |= undefined[i] = taint.bits;
    any.blame(taint.origin);
  }
  LaneValues changed{};
  const ptx::Opcode opcode = step.instruction->opcode;
  const bool compares =
      (opcode == "setp"_op || opcode == "set"_op || opcode == "testp"_op) && (undefined[0] | undefined[1]) != 0;
  const ptx::Type compared = step.instruction->types[opcode == "set"_op ? 1 : 0];
  if (compares && is_float(compared)) {
    changed = changed_by_comparing_floats(*step.instruction, undefined[0] | undefined[1]);
  } else if (any) {
    const LaneValues actual = interpreter::general::compute(block.registers, step, thread);
    for (unsigned probe = 0; probe < probe_count; ++probe) {
      LaneValues in{};
      LaneValues out{};
      for (std::size_t i = 0; i < step.in.size(); ++i) in[i] = probed(values[i], undefined[i], probe, i);
      if (compares) probe_comparison(compared, undefined, probe, in);
      step.lane_function(*step.instruction, in.data(), out.data());
      for (std::size_t i = 0; i < step.out.size(); ++i) changed[i] |= out[i] ^ actual[i];
    }
  }
  for (std::size_t i = 0; i < step.out.size(); ++i) {
    const Use& use = step.out[i];
    taints.set(
        use, thread,
        taint_of_result(*step.instruction, use.type, changed[i] << use.unused_bits >> use.unused_bits, any.origin));
  }
}

}  // namespace gpux::detail::host::check
