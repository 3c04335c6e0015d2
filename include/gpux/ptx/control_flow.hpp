// A function's basic blocks and the edges between them.
#pragma once

#include <cstdint>
#include <vector>

#include <gpux/ptx/module.hpp>

namespace gpux::detail::ptx {

struct BasicBlock {
  std::uint32_t begin = 0;  ///< Into `Function::body`.
  std::uint32_t end = 0;
  /// The targets of its closing branch in the order written, then the block that it may fall into.
  std::vector<std::uint32_t> successors{};
  std::vector<std::uint32_t> predecessors{};
};

inline bool ends_block(const Instruction& instruction) {
  switch (instruction.opcode) {
    case "bra"_op:
    case "brx"_op:
    case "ret"_op:
    case "exit"_op:
    case "trap"_op: return true;
    default: return false;
  }
}

inline void find_predecessors(std::vector<BasicBlock>& blocks) {
  for (std::uint32_t from = 0; from < blocks.size(); ++from) {
    for (const std::uint32_t to : blocks[from].successors) blocks[to].predecessors.push_back(from);
  }
}

/// For each instruction, and for the end of the body, whether a branch names it.
inline std::vector<bool> branch_targets(const Function& function) {
  std::vector<bool> targets(function.body.size() + 1);
  for (const Instruction& instruction : function.body) {
    for (const Operand& operand : instruction.operands) {
      if (operand.kind == Operand::Kind::label) targets[operand.index] = true;
    }
  }
  return targets;
}

/// In the order of the text. The last block is empty and stands for the end of the body.
inline std::vector<BasicBlock> basic_blocks(const Function& function) {
  const auto& body = function.body;
  const std::vector<bool> targets = branch_targets(function);
  std::vector<BasicBlock> blocks;
  std::vector<std::uint32_t> block_of(body.size() + 1);
  for (std::uint32_t i = 0; i <= body.size(); ++i) {
    if (i == 0 || i == body.size() || targets[i] || ends_block(body[i - 1])) blocks.push_back({.begin = i, .end = i});
    if (i < body.size()) ++blocks.back().end;
    block_of[i] = static_cast<std::uint32_t>(blocks.size() - 1);
  }
  for (BasicBlock& block : blocks) {
    if (block.begin == block.end) continue;
    const Instruction& last = body[block.end - 1];
    for (const Operand& operand : last.operands) {
      if (operand.kind == Operand::Kind::label) block.successors.push_back(block_of[operand.index]);
    }
    if (last.guard || !ends_block(last)) block.successors.push_back(block_of[block.end]);
  }
  find_predecessors(blocks);
  return blocks;
}

}  // namespace gpux::detail::ptx
