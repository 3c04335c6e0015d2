// Finds the f32 results whose NaN bits nobody can see. Giving those the GPU's one NaN would only cost time.
#pragma once

#include <cstdint>
#include <vector>

#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/liveness.hpp>
#include <gpux/ptx/module.hpp>

namespace gpux::detail::host {

/// Of a `cvt` from f32. An f64 keeps the payload, and the rest of these move bits.
inline bool conversion_ignores_nan_bits(const ptx::Instruction& instruction) {
  if (instruction.type() == ptx::Type::f64 || instruction.has(".rna"_mod)) return false;
  return instruction.type() != ptx::Type::f32 || instruction.modifiers.any();
}

/// Whether its results are the same for every f32 NaN among its sources.
inline bool ignores_nan_bits(const ptx::Instruction& instruction) {
  const bool is_from_f32 = instruction.types[1] == ptx::Type::f32;
  if (instruction.opcode == "cvt"_op) return is_from_f32 && conversion_ignores_nan_bits(instruction);
  if (instruction.opcode == "set"_op) return is_from_f32;
  if (instruction.type() != ptx::Type::f32) return false;
  switch (instruction.opcode) {
    case "add"_op:
    case "sub"_op:
    case "mul"_op:
    case "mad"_op:
    case "fma"_op:
    case "div"_op:
    case "rcp"_op:
    case "sqrt"_op:
    case "rsqrt"_op:
    case "ex2"_op:
    case "lg2"_op:
    case "sin"_op:
    case "cos"_op:
    case "tanh"_op:
    case "testp"_op:
    case "neg"_op:
    case "abs"_op:
    case "setp"_op: return true;
    case "min"_op:
    case "max"_op: return !instruction.has(".xorsign"_mod);
    default: return false;
  }
}

/// For each register, whether it matters which NaN it holds.
inline std::vector<bool> nan_bits_are_visible(const ptx::Function& function) {
  std::vector<std::vector<std::uint32_t>> copied_from(function.registers.size());
  std::vector<std::uint32_t> pending;
  for (const ptx::Instruction& instruction : function.body) {
    if (ignores_nan_bits(instruction)) continue;
    const bool copies =
        (instruction.opcode == "selp"_op || (instruction.opcode == "mov"_op && instruction.operands.size() == 2)) &&
        instruction.operands[0].kind == ptx::Operand::Kind::reg;
    auto& readers = copies ? copied_from[instruction.operands[0].index] : pending;
    ptx::for_each_read(instruction, [&](std::uint32_t reg) { readers.push_back(reg); });
  }
  std::vector<bool> visible(function.registers.size());
  while (!pending.empty()) {
    const std::uint32_t reg = pending.back();
    pending.pop_back();
    if (visible[reg]) continue;
    visible[reg] = true;
    pending.insert(pending.end(), copied_from[reg].begin(), copied_from[reg].end());
  }
  return visible;
}

}  // namespace gpux::detail::host
