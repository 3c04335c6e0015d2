// Turns a kernel's plan into the interpreter's steps.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <gpux/core/expected.hpp>
#include <gpux/host/interpreter/code.hpp>
#include <gpux/host/interpreter/fast/select.hpp>
#include <gpux/host/interpreter/general/select.hpp>
#include <gpux/host/interpreter/operands.hpp>
#include <gpux/host/kernel/nan_visibility.hpp>
#include <gpux/host/kernel/plan.hpp>

namespace gpux::detail::host::interpreter {

/// Appends one function's steps to the code.
class RoutineLowering {
 public:
  RoutineLowering(const KernelPlan& plan, const Routine& routine, Code& code, CommonSlots& common)
      : plan_(plan), routine_(routine), code_(code), common_(common), operands_(plan, routine, code, common) {}

  Status run() {
    for (std::size_t block = 0; block < routine_.blocks.size(); ++block) {
      starts_.push_back(code_.steps.size());
      GPUX_TRY(lower_block(block));
      code_.live_sets += 1 + 2 * suspending_.size();
      if (code_.live_sets * SlotSet::words_for(code_.slots.size()) > most_live_pairs)
        return too_tangled(routine_.function);
      note_live_slots(block);
    }
    link_branches();
    describe_interface();
    return {};
  }

 private:
  struct Branch {
    std::size_t step;
    std::vector<std::uint32_t> targets;
  };

  Status lower_block(std::size_t index) {
    const ptx::BasicBlock& block = routine_.blocks[index];
    suspending_.clear();
    bool closed = false;
    for (std::uint32_t i = block.begin; i < block.end; ++i) {
      const ptx::Instruction& instruction = routine_.function.body[i];
      closed = ptx::ends_block(instruction);
      if (!operands_.is_forwarded(i) && !general::has_no_effect(instruction)) {
        GPUX_TRY(lower_instruction(instruction));
      } else if (plan_.image->device().is_observed()) {
        code_.steps.push_back({.run = general::pass, .instruction = &instruction});
      }
    }
    if (block.successors.empty()) return {};
    if (!closed) {
      // Where paths join, a jump lets the threads that arrive first wait for the others.
      if (block.successors[0] == index + 1 && routine_.blocks[index + 1].predecessors.size() == 1) return {};
      code_.steps.push_back({.run = general::jump});
    }
    branches_.push_back({code_.steps.size() - 1, block.successors});
    return {};
  }

  Status lower_instruction(const ptx::Instruction& instruction) {
    Step step{.space = instruction.space, .instruction = &instruction};
    GPUX_TRY(resolve_operands(step));
    step.run = select_general(step);
    if (step.run == nullptr) {
      return unsupported(*plan_.image, plan_.kernel().function.name, statement_of(plan_.image->module(), instruction),
                         instruction.line);
    }
    if (general::suspends(step.run)) suspending_.push_back(code_.steps.size());
    if (plan_.image->device().machine.fast_paths && fast::cpu_has_vectors()) {
      fast::speed_up(step, any_result(instruction, nan_is_visible_));
    }
    code_.steps.push_back(std::move(step));
    return {};
  }

  static bool any_result(const ptx::Instruction& instruction, const std::vector<bool>& among) {
    bool found = false;
    ptx::for_each_written(instruction, [&](std::uint32_t reg) { found = found || among[reg]; });
    return found;
  }

  Handler select_general(Step& step) const {
    switch (step.instruction->opcode) {
      case "bra"_op: return step.instruction->guard ? general::branch : general::jump;
      case "brx"_op: return general::branch_by_table;
      case "ret"_op: return routine_.function.is_kernel ? general::exit : general::leave;
      default: return general::select(step);
    }
  }

  Status resolve_operands(Step& step) {
    using Role = ptx::Operand::Role;
    const ptx::Instruction& instruction = *step.instruction;
    const bool is_call = instruction.opcode == "call"_op;
    std::uint32_t sites = is_call || instruction.opcode == "wgmma"_op ? 1 : 0;
    for (const ptx::Operand& operand : instruction.operands) {
      if (operand.kind == ptx::Operand::Kind::label) continue;
      // Only `cp.async` has a second address.
      GPUX_TRY(Use use,
               operands_.resolve(operand, sites == 0 ? instruction.space : ptx::Space::global, instruction.line));
      if (is_call && operand.kind == ptx::Operand::Kind::local_variable && is_passed_by_value(operand)) {
        use = operands_.passed_variable(operand.index);
      }
      if (is_clock(operand))
        code_.steps.push_back({.run = general::read_clock, .result = use.slot, .a = operand.index});
      sites += operand.role == Role::address ? 1 : 0;
      (operand.role == Role::write ? step.out : step.in).push_back(use);
    }
    // An atomic whose result nobody reads is a `red`: it neither polls nor learns anything.
    if (instruction.opcode == "atom"_op && !any_result(instruction, is_read_)) step.out.clear();
    GPUX_TRY(add_implicit_sources(step));
    step.site = std::exchange(code_.sites, code_.sites + sites);
    step.count = instruction.type() == ptx::Type::b128 ? 2 : instruction.vector;
    if (!step.out.empty()) step.result = step.out[0].slot;
    if (!step.in.empty()) {
      const auto source = [&](std::size_t i) { return step.in[i < step.in.size() ? i : 0].slot; };
      step.a = source(0);
      step.b = source(1);
      step.c = source(2);
      step.offset = step.in[0].offset;
    }
    return {};
  }

  [[nodiscard]] bool is_passed_by_value(const ptx::Operand& operand) const {
    return routine_.function.variables[operand.index].space == ptx::Space::param;
  }

  Status add_implicit_sources(Step& step) {
    const ptx::Instruction& instruction = *step.instruction;
    const ops::ConstantBank& bank = plan_.image->bank();
    if (instruction.guard) {
      const ptx::Operand guard{
          .kind = ptx::Operand::Kind::reg, .type = ptx::Type::pred, .index = instruction.guard->predicate};
      GPUX_TRY(const Use use, operands_.resolve(guard, instruction.space, instruction.line));
      step.in.push_back(use);
    } else if (instruction.opcode == "cvta"_op) {
      const Bits window = ops::window_of(instruction.space, bank);
      step.in.push_back(common_.constant(instruction.has(".to"_mod) ? 0 - window : window, ptx::Type::u64));
    } else if (instruction.opcode == "isspacep"_op) {
      step.in.push_back(common_.constant(bank.begin, ptx::Type::u64));
      step.in.push_back(common_.constant(bank.size, ptx::Type::u64));
    }
    return {};
  }

  [[nodiscard]] SlotSet live_on_entry(std::size_t block, SlotSet live = {}) const {
    for (const std::uint32_t reg : routine_.live_on_entry[block]) {
      if (const auto slot = operands_.own_slot(reg)) live.insert(*slot);
    }
    return live;
  }

  /// Walks the block's steps backwards.
  void note_live_slots(std::size_t block) {
    SlotSet live;
    for (const std::uint32_t next : routine_.blocks[block].successors) live = live_on_entry(next, std::move(live));
    for (std::size_t i = code_.steps.size(); i-- > starts_[block];) {
      Step& step = code_.steps[i];
      const bool suspends = !suspending_.empty() && suspending_.back() == i;
      if (suspends && i + 1 < code_.steps.size()) code_.steps[i + 1].live = live;
      for (const Use& use : step.out) live.erase(use.slot);
      if (step.run == general::call) note_call(step, live);
      for (const Use& use : step.in) {
        if (code_.slots[use.slot].can_vary) live.insert(use.slot);
      }
      if (suspends || i == starts_[block]) step.live = live;
      if (suspends) suspending_.pop_back();
    }
  }

  void note_call(Step& step, const SlotSet& live_across) {
    const std::vector<Slot> slots = live_across.members();
    for (const Slot slot : slots) code_.live_across_calls.insert(slot);
    if (!plan_.recursive || routine_.function.is_kernel) return;
    std::ranges::copy_if(slots, std::back_inserter(step.saved), [&](Slot slot) { return slot != code_.frame; });
  }

  void link_branches() {
    for (const auto& [index, targets] : branches_) {
      Step& step = code_.steps[index];
      for (const std::uint32_t target : targets)
        step.table.push_back(static_cast<std::int32_t>(starts_[target] - index));
      step.taken = step.table.front();
      step.skipped = step.table.back();
      if (step.run == general::branch && step.instruction->guard->negated) std::swap(step.taken, step.skipped);
    }
  }

  void describe_interface() {
    const ptx::Function& function = routine_.function;
    if (function.is_kernel) {
      code_.entry = starts_[0];
      code_.read_before_written = live_on_entry(0).members();
      return;
    }
    Callee& callee = code_.callees[routine_.index];
    callee = {.routine = &routine_, .entry = starts_[0], .read_before_written = live_on_entry(0).members()};
    for (const ptx::Parameter& parameter : function.parameters)
      callee.parameters.push_back(operands_.resolve(parameter));
    for (const ptx::Parameter& result : function.results) callee.results.push_back(operands_.resolve(result));
  }

  const KernelPlan& plan_;
  const Routine& routine_;
  Code& code_;
  CommonSlots& common_;
  Operands operands_;
  std::vector<bool> is_read_ = ptx::registers_read(routine_.function);
  std::vector<bool> nan_is_visible_ = nan_bits_are_visible(routine_.function);
  std::vector<std::size_t> starts_;      // The first step of each block.
  std::vector<std::size_t> suspending_;  // Steps of the block in hand.
  std::vector<Branch> branches_;
};

inline void complete_live_sets(Code& code) {
  for (std::size_t i = 0; i < code.steps.size(); ++i) {
    std::optional<SlotSet>& live = code.steps[i].live;
    if (!live) continue;
    live->words.resize(SlotSet::words_for(code.slots.size()));
    const std::vector<std::uint64_t>& of_callers = code.live_across_calls.words;
    for (std::size_t word = 0; i < code.entry && word < of_callers.size(); ++word)
      live->words[word] |= of_callers[word];
  }
}

/// The code points into the plan.
inline Expected<Code> lower(const KernelPlan& plan) {
  Code code;
  CommonSlots common(code);
  for (const ptx::Function& function : plan.image->module().functions) {
    code.callees.push_back({.system_call = function.is_defined ? std::nullopt : system_call_named(function.name)});
  }
  for (const Routine& routine : plan.routines) GPUX_TRY(RoutineLowering(plan, routine, code, common).run());
  if (std::ranges::count(code.slots, true, &SlotFacts::can_vary) > most_live_values) {
    return Error(Errc::unsupported, "kernel " + plan.kernel().function.name + " holds over " +
                                        std::to_string(most_live_values) +
                                        " values in registers at once, which is the host backend's limit");
  }
  complete_live_sets(code);
  return code;
}

}  // namespace gpux::detail::host::interpreter
