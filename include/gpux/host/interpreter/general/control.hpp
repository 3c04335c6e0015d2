// Branches, and the ends of a thread.
#pragma once

#include <cstdint>
#include <string>

#include <gpux/host/interpreter/block.hpp>
#include <gpux/host/interpreter/general/barriers.hpp>

namespace gpux::detail::host::interpreter::general {

GPUX_DETAIL_HOT inline const Step* jump(Block& block, const Step& step) { return block.paths.jump(step, step.taken); }

GPUX_DETAIL_HOT inline const Step* branch(Block& block, const Step& step) {
  const Register& guard = block.registers[step.a];
  Paths& paths = block.paths;
  if (guard.form == Form::uniform) return paths.jump(step, guard.affine.base != 0 ? step.taken : step.skipped);

  const Mask taking = paths.active().mask() & *guard.lanes<Mask>();
  if (!taking.any()) return paths.jump(step, step.skipped);
  const Mask skipping = without(paths.active().mask(), taking);
  if (!skipping.any()) return paths.jump(step, step.taken);
  if (step.taken < step.skipped) return paths.split(step, step.taken, taking, step.skipped, skipping);
  return paths.split(step, step.skipped, skipping, step.taken, taking);
}

inline const Step* branch_by_table(Block& block, const Step& step) {
  const bool done = block.paths.active().all_of([&](unsigned thread) {
    const Bits index = block.registers.read(step.in[0], thread);
    if (index >= step.table.size()) {
      block.fail(FaultKind::illegal_instruction,
                 "branch to entry " + std::to_string(index) + " of a table of " + counted(step.table.size(), "target"),
                 step, thread);
      return false;
    }
    Mask one{};
    one[thread / warp_size] = 1U << (thread % warp_size);
    block.paths.branch(step, step.table[index], one);
    return true;
  });
  return done ? block.paths.resume() : nullptr;
}

GPUX_DETAIL_HOT inline const Step* exit(Block& block, const Step& /*step*/) {
  if (block.paths.alone()) return nullptr;
  block.paths.exit_active();
  if (block.paths.any_waiting()) settle_after_exit(block);
  return block.fault ? nullptr : block.paths.resume();
}

inline const Step* trap(Block& block, const Step& step) {
  const char* what =
      step.instruction->opcode == "trap"_op ? "the kernel called trap" : "the kernel reached a breakpoint";
  return block.fail(FaultKind::trap, what, step, block.paths.active().first());
}

/// Stands for an instruction that needs no work, so that observers still see it.
inline const Step* pass(Block& /*block*/, const Step& step) { return &step + 1; }

/// `nanosleep` may sleep for no time at all, but it tells that the thread waits for another.
inline const Step* sleep(Block& block, const Step& step) {
  block.paths.patience.note_poll(true);
  return &step + 1;
}

}  // namespace gpux::detail::host::interpreter::general
