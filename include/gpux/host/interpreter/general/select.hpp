// Finds the general step of each instruction: the one that is right for any operands, on any CPU.
#pragma once

#include <gpux/host/interpreter/general/async.hpp>
#include <gpux/host/interpreter/general/barriers.hpp>
#include <gpux/host/interpreter/general/calls.hpp>
#include <gpux/host/interpreter/general/control.hpp>
#include <gpux/host/interpreter/general/lanewise.hpp>
#include <gpux/host/interpreter/general/meetings.hpp>
#include <gpux/host/interpreter/general/memory.hpp>
#include <gpux/host/interpreter/general/textures.hpp>
#include <gpux/host/ops/lane_function.hpp>
#include <gpux/host/ops/warp_function.hpp>

namespace gpux::detail::host::interpreter::general {

/// Hints, and orderings that hold anyway where one thread of the host runs a whole block and each step finishes.
inline bool has_no_effect(const ptx::Instruction& instruction) {
  switch (instruction.opcode) {
    case "prefetch"_op:
    case "prefetchu"_op:
    case "applypriority"_op:
    case "discard"_op:
    case "pmevent"_op:
    case "setmaxnreg"_op:
    case "griddepcontrol"_op: return true;
    case "wgmma"_op: return !instruction.has(".mma_async"_mod);
    case "fence"_op:
    case "membar"_op: return instruction.has(".cta"_mod) || instruction.has(".proxy"_mod);
    default: return false;
  }
}

inline Handler select_copy(const ptx::Instruction& instruction) {
  if (instruction.has(".mbarrier"_mod)) return arrive_after_copies;
  if (instruction.has(".commit_group"_mod)) return commit_copies;
  return instruction.has(".wait_group"_mod) || instruction.has(".wait_all"_mod) ? wait_for_copies : start_copy;
}

inline Handler select_by_function(Step& step) {
  const ptx::Instruction& instruction = *step.instruction;
  if (instruction.opcode == "cvta"_op) {
    step.lane_function = convert_address;
  } else if (instruction.opcode == "isspacep"_op) {
    step.lane_function = test_space;
  } else if (instruction.has(".pending_count"_mod)) {
    step.lane_function = ops::pending_count;
  } else {
    step.lane_function = ops::lane_function(instruction);
  }
  if (step.lane_function != nullptr) return lanewise;
  step.warp_function = ops::warp_function(instruction);
  return step.warp_function != nullptr ? meet : nullptr;
}

/// Null if the instruction is not implemented. Branches and returns depend on their place, and are chosen there.
inline Handler select(Step& step) {
  const ptx::Instruction& instruction = *step.instruction;
  switch (instruction.opcode) {
    case "ld"_op:
    case "ldu"_op: return load;
    case "st"_op: return store;
    case "atom"_op:
    case "red"_op: return atomic;
    case "fence"_op:
    case "membar"_op: return fence;
    case "tex"_op:
    case "tld4"_op: return select_fetch(instruction);
    case "txq"_op:
    case "suq"_op: return query_image;
    case "suld"_op:
    case "sust"_op:
    case "sured"_op: return access_surface;
    case "cp"_op: return select_copy(instruction);
    case "bar"_op:
    case "barrier"_op:
      if (instruction.has(".cluster"_mod)) return nullptr;
      return instruction.has(".warp"_mod) ? meet : barrier;
    case "mbarrier"_op:
      if (instruction.has(".pending_count"_mod)) return select_by_function(step);
      return instruction.has(".test_wait"_mod) || instruction.has(".try_wait"_mod) ? test_mbarrier : update_mbarrier;
    case "call"_op: return call;
    case "alloca"_op: return allocate_on_stack;
    case "stacksave"_op: return save_stack;
    case "stackrestore"_op: return restore_stack;
    case "activemask"_op: return active_mask;
    case "nanosleep"_op: return sleep;
    case "exit"_op: return exit;
    case "trap"_op:
    case "brkpt"_op: return trap;
    default: return select_by_function(step);
  }
}

/// Whether threads can be left behind at the step or just after it.
inline bool suspends(Handler handler) { return handler == meet || handler == barrier || handler == call; }

}  // namespace gpux::detail::host::interpreter::general
