// Which registers hold a value that may still be read when a basic block starts.
#pragma once

#include <cstdint>
#include <vector>

#include <gpux/ptx/control_flow.hpp>

namespace gpux::detail::ptx {

template <class Visit>
void for_each_read(const Instruction& instruction, Visit visit) {
  if (instruction.guard) visit(instruction.guard->predicate);
  for (const Operand& operand : instruction.operands) {
    if (operand.kind == Operand::Kind::reg && operand.role != Operand::Role::write) visit(operand.index);
  }
}

template <class Visit>
void for_each_written(const Instruction& instruction, Visit visit) {
  for (const Operand& operand : instruction.operands) {
    if (operand.kind == Operand::Kind::reg && operand.role == Operand::Role::write) visit(operand.index);
  }
}

/// For each register, whether any instruction reads it.
inline std::vector<bool> registers_read(const Function& function) {
  std::vector<bool> read(function.registers.size());
  for (const Instruction& instruction : function.body)
    for_each_read(instruction, [&](std::uint32_t reg) { read[reg] = true; });
  return read;
}

/// The blocks that read a register before they write it, and those that are sure to write it.
struct RegisterUses {
  std::vector<std::uint32_t> reading;
  std::vector<std::uint32_t> writing;
};

inline std::vector<RegisterUses> register_uses(const Function& function, const std::vector<BasicBlock>& blocks) {
  std::vector<RegisterUses> uses(function.registers.size());
  for (std::uint32_t block = 0; block < blocks.size(); ++block) {
    const auto noted = [&](const std::vector<std::uint32_t>& list) { return !list.empty() && list.back() == block; };
    for (std::uint32_t i = blocks[block].begin; i < blocks[block].end; ++i) {
      const Instruction& instruction = function.body[i];
      for_each_read(instruction, [&](std::uint32_t reg) {
        if (!noted(uses[reg].writing) && !noted(uses[reg].reading)) uses[reg].reading.push_back(block);
      });
      for_each_written(instruction, [&](std::uint32_t reg) {
        if (!instruction.guard && !noted(uses[reg].writing)) uses[reg].writing.push_back(block);
      });
    }
  }
  return uses;
}

/// For each block, in ascending order.
using LiveRegisters = std::vector<std::vector<std::uint32_t>>;

/// Takes time in proportion to the result, which is empty if it would have more than `most` entries.
inline LiveRegisters live_on_entry(const Function& function, const std::vector<BasicBlock>& blocks,
                                   std::uint64_t most = ~std::uint64_t{0}) {
  std::vector<RegisterUses> uses = register_uses(function, blocks);
  LiveRegisters live(blocks.size());
  std::vector<std::uint32_t> last_written(blocks.size(), ~0U);
  for (std::uint32_t reg = 0; reg < uses.size(); ++reg) {
    for (const std::uint32_t block : uses[reg].writing) last_written[block] = reg;
    for (auto& pending = uses[reg].reading; !pending.empty();) {
      const std::uint32_t block = pending.back();
      pending.pop_back();
      if (!live[block].empty() && live[block].back() == reg) continue;
      if (most-- == 0) return {};
      live[block].push_back(reg);
      for (const std::uint32_t before : blocks[block].predecessors) {
        if (last_written[before] != reg) pending.push_back(before);
      }
    }
  }
  return live;
}

}  // namespace gpux::detail::ptx
