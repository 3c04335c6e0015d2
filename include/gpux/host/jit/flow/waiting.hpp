// Finds the loops in which a gang may be waiting for a thread that cannot run until the gang stops.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include <gpux/host/interpreter/general/memory.hpp>
#include <gpux/host/jit/flow/outline.hpp>
#include <gpux/ptx/liveness.hpp>

namespace gpux::detail::host::jit {

inline bool reads_clock(const Step& step) { return step.instruction == nullptr && step.table.empty(); }

/// Whether the step is of a kind that threads use to wait. A counter that is taken from is not.
inline bool polls(const Step& step) {
  if (step.instruction == nullptr) return reads_clock(step);
  const ptx::Instruction& instruction = *step.instruction;
  switch (instruction.opcode) {
    case "ld"_op: return interpreter::is_strong(instruction);
    case "atom"_op: {
      const ptx::Operand& operand = instruction.operands[2];
      const bool adds_zero = operand.kind == ptx::Operand::Kind::immediate && operand.value == 0;
      const bool counts = (instruction.has(".add"_mod) || instruction.has(".inc"_mod)) && !adds_zero;
      return !step.out.empty() && !counts;
    }
    case "mbarrier"_op: return instruction.has(".test_wait"_mod) || instruction.has(".try_wait"_mod);
    case "nanosleep"_op:
    case "fence"_op:
    case "membar"_op: return true;
    default: return false;
  }
}

/// Whether it reads what another thread can write.
inline bool reads_others(const Step& step) {
  if (is(step, "atom"_op)) return !step.out.empty();
  return is(step, "ld"_op) && !step.instruction->has(".nc"_mod) &&
         (!ops::has_short_addresses(step.space) || step.space == ptx::Space::shared);
}

template <class Test>
bool any_step(std::span<const Node* const> nodes, Test test) {
  return std::ranges::any_of(nodes, [&](const Node* node) { return std::any_of(node->begin, node->end, test); });
}

/// Whether what the nodes of one function read can decide the branch of one of `deciding`.
inline bool branches_on_memory(std::span<const Node* const> nodes, std::span<const Node* const> deciding) {
  std::set<std::uint32_t> tainted;
  const auto reads_tainted = [&](const Step& step) {
    bool found = false;
    if (step.instruction != nullptr)
      ptx::for_each_read(*step.instruction, [&](std::uint32_t reg) { found = found || tainted.contains(reg); });
    return found;
  };
  const auto spreads = [&](const Step& step) {
    if (step.instruction == nullptr) return false;
    bool is_news = false;
    if (reads_others(step) || polls(step) || (is(step, "ld"_op) && step.space == ptx::Space::local) ||
        reads_tainted(step))
      ptx::for_each_written(*step.instruction, [&](std::uint32_t reg) { is_news |= tainted.insert(reg).second; });
    return is_news;
  };
  for (bool again = true; again;) {
    again = false;
    for (const Node* node : nodes) again |= std::count_if(node->begin, node->end, spreads) > 0;
  }
  return std::ranges::any_of(
      deciding, [&](const Node* node) { return node->ending != Ending::flow && reads_tainted(*node->end); });
}

/// After how many rounds a loop is handed to the interpreter, which lets other threads run. Empty if it cannot wait.
inline std::optional<std::uint64_t> patience_for(const Outline& outline, std::uint32_t header) {
  constexpr std::uint64_t polling_rounds = 1 << 10;
  constexpr std::uint64_t other_rounds = 1 << 18;
  const std::vector<const Node*> loop = outline.members_of(header);
  const bool calls = std::ranges::any_of(loop, [&](const Node* node) { return node->scope != loop[0]->scope; });
  if (!any_step(loop, polls)) {
    const bool may_wait = any_step(loop, reads_others) && (calls || branches_on_memory(loop, loop));
    return may_wait ? std::optional(other_rounds) : std::nullopt;
  }
  std::vector<const Node*> leaving = loop;
  std::erase_if(leaving, [&](const Node* node) {
    return std::ranges::all_of(node->successors, [&](std::uint32_t next) { return outline.is_in_loop(next, header); });
  });
  const bool spins = !outline.has_loop_inside(header) && (calls || branches_on_memory(loop, leaving));
  return spins ? polling_rounds : other_rounds;
}

}  // namespace gpux::detail::host::jit
