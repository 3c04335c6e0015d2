// Properties of the passes over control flow, on seeded functions of any shape.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <gpux/ptx/block_order.hpp>
#include <gpux/ptx/expand_guards.hpp>
#include <gpux/ptx/liveness.hpp>

namespace gpux::detail::ptx {
namespace {

using Numbers = std::vector<std::uint32_t>;

constexpr std::uint32_t register_count = 4;

Operand in_register(std::uint32_t index, Operand::Role role) {
  return {.kind = Operand::Kind::reg, .role = role, .index = index};
}

/// Of `not`, `bra` and `ret`, many of them guarded. An instruction's line is its place in the body.
Function random_function(std::mt19937& random) {
  const auto below = [&](std::uint32_t bound) { return static_cast<std::uint32_t>(random() % bound); };
  Function function{.name = "f", .registers = std::vector(register_count, Type::pred)};
  const std::uint32_t size = 1 + below(24);
  for (std::uint32_t line = 0; line < size; ++line) {
    Instruction instruction{.opcode = "ret"_op, .line = line};
    if (below(4) != 0) instruction.guard = Guard{below(2), below(2) == 0};
    if (const std::uint32_t choice = below(12); choice < 7) {
      instruction.opcode = "not"_op;
      instruction.operands = {in_register(below(register_count), Operand::Role::write),
                              in_register(below(register_count), Operand::Role::read)};
    } else if (choice < 11) {
      instruction.opcode = "bra"_op;
      instruction.operands = {{.kind = Operand::Kind::label, .index = below(size + 1)}};
    }
    function.body.push_back(instruction);
  }
  return function;
}

template <class Check>
void for_random_functions(Check check) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    check(random_function(random));
  }
}

/// One thread, whose registers are the bits of a number.
struct Thread {
  unsigned registers;
  Numbers lines{};  ///< Of the `not` instructions that it carried out.

  /// Whether the instruction's guard held.
  bool carry_out(const Instruction& instruction) {
    const auto holds = [&](std::uint32_t reg) { return (registers >> reg & 1) != 0; };
    if (instruction.guard && holds(instruction.guard->predicate) == instruction.guard->negated) return false;
    if (instruction.opcode != "not"_op) return true;
    const unsigned target = 1U << instruction.operands[0].index;
    registers = holds(instruction.operands[1].index) ? registers & ~target : registers | target;
    lines.push_back(instruction.line);
    return true;
  }
};

constexpr std::size_t longest_trace = 20;
constexpr int most_steps = 2000;  // Enough for such a trace, unless the thread loops without a `not`.

Numbers trace_of_text(const Function& function, Thread thread) {
  std::size_t at = 0;
  for (int step = 0; step < most_steps && at < function.body.size() && thread.lines.size() < longest_trace; ++step) {
    const Instruction& instruction = function.body[at++];
    if (!thread.carry_out(instruction)) continue;
    if (instruction.opcode == "ret"_op) break;
    if (instruction.opcode == "bra"_op) at = instruction.operands[0].index;
  }
  return thread.lines;
}

Numbers trace_of_blocks(const Function& function, const std::vector<BasicBlock>& blocks, Thread thread) {
  const BasicBlock* block = blocks.data();
  for (int step = 0; step < most_steps && thread.lines.size() < longest_trace; ++step) {
    bool leaves = false;
    for (std::uint32_t i = block->begin; i < block->end; ++i) {
      leaves = thread.carry_out(function.body[i]) && ends_block(function.body[i]);
    }
    if (block->successors.empty() || (leaves && function.body[block->end - 1].opcode == "ret"_op)) break;
    block = &blocks[leaves ? block->successors.front() : block->successors.back()];
  }
  thread.lines.resize(std::min(thread.lines.size(), longest_trace));
  return thread.lines;
}

/// Along at least one edge.
bool reaches(const std::vector<BasicBlock>& blocks, std::uint32_t from, std::uint32_t to) {
  std::vector<bool> seen(blocks.size());
  for (Numbers pending = blocks[from].successors; !pending.empty();) {
    const std::uint32_t block = pending.back();
    pending.pop_back();
    if (seen[block]) continue;
    seen[block] = true;
    pending.insert(pending.end(), blocks[block].successors.begin(), blocks[block].successors.end());
  }
  return seen[to];
}

/// By the definition: some path from the instruction reads the register before it is sure to be written.
bool is_live(const Function& function, std::uint32_t reg, std::size_t at, std::vector<bool>& seen) {
  if (at == function.body.size() || seen[at]) return false;
  seen[at] = true;
  const Instruction& instruction = function.body[at];
  const bool is_not = instruction.opcode == "not"_op;
  if (instruction.guard && instruction.guard->predicate == reg) return true;
  if (is_not && instruction.operands[1].index == reg) return true;
  if (instruction.opcode == "bra"_op && is_live(function, reg, instruction.operands[0].index, seen)) return true;
  const bool goes_on = instruction.guard || (is_not && instruction.operands[0].index != reg);
  return goes_on && is_live(function, reg, at + 1, seen);
}

TEST_CASE("expanding guards and ordering blocks do not change what a thread does") {
  for_random_functions([](const Function& function) {
    Function expanded = function;
    expand_guards(expanded);
    for (const Instruction& instruction : expanded.body) CHECK((!instruction.guard || instruction.opcode == "bra"_op));
    const std::vector<BasicBlock> blocks = ordered_blocks(expanded);
    for (unsigned registers = 0; registers < 4; ++registers) {
      const Numbers trace = trace_of_text(function, {registers});
      CHECK(trace_of_text(expanded, {registers}) == trace);
      CHECK(trace_of_blocks(expanded, blocks, {registers}) == trace);
    }
  });
}

TEST_CASE("ordered blocks are all reachable, and only the edges of loops lead backwards") {
  for_random_functions([](const Function& function) {
    const std::vector<BasicBlock> blocks = ordered_blocks(function);
    for (std::uint32_t from = 0; from < blocks.size(); ++from) {
      CHECK((from == 0 || reaches(blocks, 0, from)));
      for (const std::uint32_t to : blocks[from].successors) {
        CHECK(std::ranges::count(blocks[to].predecessors, from) > 0);
        if (to <= from) CHECK(reaches(blocks, to, from));
      }
    }
  });
}

TEST_CASE("the registers live on entry are those that some path reads first") {
  for_random_functions([](const Function& function) {
    const std::vector<BasicBlock> blocks = basic_blocks(function);
    const std::vector<Numbers> live = live_on_entry(function, blocks);
    for (std::size_t block = 0; block < blocks.size(); ++block) {
      Numbers expected;
      for (std::uint32_t reg = 0; reg < register_count; ++reg) {
        std::vector<bool> seen(function.body.size());
        if (is_live(function, reg, blocks[block].begin, seen)) expected.push_back(reg);
      }
      CHECK(live[block] == expected);
    }
  });
}

}  // namespace
}  // namespace gpux::detail::ptx
