// Turns guarded instructions into branches around them, so that an engine has one kind of divergence.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <gpux/ptx/control_flow.hpp>
#include <gpux/ptx/liveness.hpp>

namespace gpux::detail::ptx {

/// Whether the branch that skips `first` may skip `second`, which follows it, too.
inline bool share_guard(const Instruction& first, const Instruction& second) {
  if (!second.guard || second.opcode == "bra"_op || ends_block(first)) return false;
  bool same = first.guard->predicate == second.guard->predicate && first.guard->negated == second.guard->negated;
  for_each_written(first, [&](std::uint32_t reg) { same = same && reg != first.guard->predicate; });
  return same;
}

/// Afterwards only `bra` has a guard.
inline void expand_guards(Function& function) {
  const std::vector<bool> targets = branch_targets(function);
  std::vector<Instruction> old = std::exchange(function.body, {});
  std::vector<std::uint32_t> moved_to(old.size() + 1);
  const auto here = [&] { return static_cast<std::uint32_t>(function.body.size()); };

  for (std::uint32_t begin = 0, end = 1; begin < old.size(); begin = end++) {
    moved_to[begin] = here();
    const Instruction& first = old[begin];
    const bool skipped = first.guard && first.opcode != "bra"_op;
    if (skipped) {
      while (end < old.size() && !targets[end] && share_guard(old[end - 1], old[end])) ++end;
      function.body.push_back({.opcode = "bra"_op,
                               .guard = Guard{first.guard->predicate, !first.guard->negated},
                               .operands = {{.kind = Operand::Kind::label, .index = end}},
                               .line = first.line,
                               .offset = first.offset,
                               .source = first.source,
                               .caller = first.caller});
    }
    for (std::size_t i = begin; i < end; ++i) {
      if (skipped) old[i].guard.reset();
      function.body.push_back(std::move(old[i]));
    }
  }
  moved_to.back() = here();

  for (Instruction& instruction : function.body) {
    for (Operand& operand : instruction.operands) {
      if (operand.kind == Operand::Kind::label) operand.index = moved_to[operand.index];
    }
  }
}

}  // namespace gpux::detail::ptx
