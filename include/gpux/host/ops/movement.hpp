// `mov`, which copies, packs and unpacks, and `createpolicy`.
#pragma once

#include <cstddef>

#include <gpux/host/ops/integer_bits.hpp>
#include <gpux/host/ops/operation.hpp>
#include <gpux/ptx/instruction.hpp>

namespace gpux::detail::host::ops::movement {

/// Joins `sources` equal pieces, lowest first, and cuts the whole into `results` pieces.
template <unsigned results, unsigned sources>
void repack(const ptx::Instruction& instruction, const Bits* in, Bits* out) {
  if constexpr (results == sources) {
    for (unsigned i = 0; i < results; ++i) out[i] = in[i];
  } else {
    const unsigned bits = ptx::bits_of(instruction.type());
    Uint128 whole = 0;
    for (unsigned i = 0; i < sources; ++i) whole |= Uint128{in[i]} << (i * bits / sources);
    for (unsigned i = 0; i < results; ++i) out[i] = static_cast<Bits>(whole >> (i * bits / results));
  }
}

template <unsigned results>
LaneFunction move_function(std::size_t operand_count) {
  switch (operand_count - results) {
    case 1: return repack<results, 1>;
    case 2: return repack<results, 2>;
    default: return repack<results, 4>;
  }
}

/// A cache policy is opaque, and only a hint to the accesses that are given it. The host has one policy for all.
inline void create_policy(const ptx::Instruction& /*instruction*/, const Bits* /*in*/, Bits* out) { out[0] = 0; }

/// Null unless `instruction` is one of these.
inline LaneFunction function_of(const ptx::Instruction& instruction) {
  if (instruction.opcode == "createpolicy"_op) return create_policy;
  if (instruction.opcode != "mov"_op) return nullptr;
  const auto& operands = instruction.operands;
  if (operands[1].position != 0) return move_function<1>(operands.size());
  return operands[2].position != 0 ? move_function<2>(operands.size()) : move_function<4>(operands.size());
}

}  // namespace gpux::detail::host::ops::movement
